"""A downloaded page as text. This runs in the limited child process."""

import re
from contextlib import suppress
from itertools import groupby
from urllib.parse import urldefrag, urljoin

from core.files.documents.load import is_document, passages_in
from core.files.remarks import UnreadableFile, remark
from core.text.decoding import NotText, decode

_PLACEHOLDER = re.compile(r"javascript|^(?:loading|(?:正在)?加载中?)\W*$", re.I)


def page_text(body: bytes, content_type: str, url: str) -> str:
    """Return the main text of a page or document, or "" if it has none."""
    if is_document(body):
        return _document(body)
    if re.match(r"image/(?!svg)|audio/|video/|font/", content_type):
        raise UnreadableFile(remark("document.not_text"))
    try:
        text = decode(body)[0].strip()
    except NotText:
        raise UnreadableFile(remark("document.not_text")) from None
    if re.match(r"<!doctype html|<html", text, re.I) or ("html" in content_type.lower() and text[:1] not in "{["):
        return _article(text, url)
    return text


def part_from(text: str, offset: int, tokens: int) -> str:
    """Return about this many tokens from a character offset, and a note of the next part's offset if there is one."""
    part = text[offset : offset + tokens * 3].encode("utf-8", "replace")[: tokens * 3].decode("utf-8", "ignore")
    if offset + len(part) == len(text):
        return part
    for boundary in ("\n", "。", ". ", " "):  # so that no word or number is cut in two
        if (found := part.rfind(boundary)) > len(part) * 3 // 4:
            part = part[: found + len(boundary)]
            break
    end = offset + len(part)
    return (
        f"{part}\n[The page goes on: {len(text) - end} more characters. To read on, call read_url with offset={end}.]"
    )


def _document(body: bytes) -> str:
    passages, remarks = passages_in(body)
    lines = [f"[{each.en}]" for each in remarks]
    for page, on_page in groupby(passages, key=lambda passage: passage.page):
        lines += [f"[page {page}]"] * bool(page) + [passage.text for passage in on_page]
    return "\n".join(lines)


def _article(html: str, url: str) -> str:
    import trafilatura

    if (tree := trafilatura.load_html(html if "<html" in html.lower() else f"<html>{html}</html>")) is None:
        return ""
    title = " ".join((tree.findtext(".//title") or "").split())
    for link in tree.findall(".//a[@href]"):
        link.tag, target = "span", link.attrib.pop("href")
        with suppress(ValueError):
            target = urljoin(url, target)
            # A link to the page itself would echo the address, and so vouch for any figure put into it.
            if target.startswith("http") and urldefrag(target).url != url:
                link.tag, link.attrib["href"] = "a", target
    text = trafilatura.extract(tree, include_tables=True, include_links=True) or ""
    if not text or text == title or (len(text) < 200 and "<script" in html.lower() and _PLACEHOLDER.search(text)):
        return ""
    return text if text.startswith(f"{title}\n") else f"{title}\n\n{text}".strip()
