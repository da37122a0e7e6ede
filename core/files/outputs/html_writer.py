"""Writes a document as one HTML page that runs nothing and loads nothing."""

from base64 import b64encode
from collections.abc import Iterator, Sequence
from html import escape
from itertools import groupby

from core.files.outputs.document import (
    ACCENT,
    INK,
    LINK,
    MUTED,
    RULE,
    SHADE,
    Block,
    Code,
    Document,
    Heading,
    Paragraph,
    Picture,
    Span,
    Table,
    Text,
)

POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
STYLE = f"""
body {{ max-width: 46rem; margin: 2.5rem auto; padding: 0 1rem; color: {INK}; background: #fff;
  font: 16px/1.6 system-ui, "Segoe UI", "PingFang SC", "Microsoft YaHei", "Noto Sans CJK SC", sans-serif;
  overflow-wrap: break-word }}
h1, h2, h3, h4 {{ color: {ACCENT}; line-height: 1.3; margin: 1.4em 0 .5em; break-after: avoid }}
h1 {{ font-size: 1.7rem; padding-bottom: .35em; border-bottom: 2px solid {ACCENT} }}
h2 {{ font-size: 1.25rem }} h3 {{ font-size: 1.1rem }}
a {{ color: {LINK} }}
li p {{ margin: .25em 0 }}
.quote {{ color: {MUTED}; border-left: 3px solid {RULE}; padding-left: 1em }}
pre {{ background: {SHADE}; padding: .8em; white-space: pre-wrap; font-size: .875rem }}
img {{ display: block; width: 100%; max-width: 34rem; margin: 1.5rem auto }}
.table {{ overflow-x: auto; margin: 1.5rem 0 }}
table {{ width: 100%; border-collapse: collapse; font-size: .94rem; font-variant-numeric: tabular-nums }}
th, td {{ padding: .35em .6em; text-align: left; vertical-align: top; border-bottom: 1px solid {RULE} }}
th {{ background: {SHADE}; color: {ACCENT} }}
tr {{ break-inside: avoid }}
.right {{ text-align: right }} td.right {{ white-space: nowrap }}
@page {{ margin: 2cm; @bottom-right {{ content: counter(page) " / " counter(pages); font: 9pt sans-serif }} }}
@media print {{ body {{ margin: 0; max-width: none; font-size: 11pt }} .table {{ overflow: visible }} }}
"""


def as_html(document: Document) -> bytes:
    lines = [
        f'<!doctype html>\n<html lang="{document.language}">\n<head>\n<meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escape(document.title)}</title>\n<style>{STYLE}</style>\n</head>\n<body>",
        *_blocks(document.blocks),
        "</body>\n</html>\n",
    ]
    return "\n".join(lines).encode()


def _blocks(blocks: Sequence[Block]) -> Iterator[str]:
    lists: list[str] = []  # the tags of the lists that are open, each with an open item
    for block in blocks:
        depth, marker = (block.depth, block.marker) if isinstance(block, Paragraph) else (0, "")
        tag = "ul" if marker == "•" else "ol"
        while len(lists) > depth or (marker and len(lists) == depth and lists[-1] != tag):
            yield f"</li></{lists.pop()}>"
        if marker:
            if len(lists) == depth:
                yield "</li>"
            else:
                lists.append(tag)
                yield f"<{tag}>"
            yield "<li>" if tag == "ul" else f'<li value="{marker.rstrip(".")}">'
        yield _block(block)
    yield from (f"</li></{tag}>" for tag in reversed(lists))


def _block(block: Block) -> str:
    match block:
        case Heading():
            return f"<h{block.level}>{_text(block.text)}</h{block.level}>"
        case Paragraph():
            return f'<p class="quote">{_text(block.text)}</p>' if block.quoted else f"<p>{_text(block.text)}</p>"
        case Code():
            return f"<pre>{escape(block.text)}</pre>"
        case Picture():
            return f'<img alt="" src="data:image/png;base64,{b64encode(block.png).decode()}">'
        case Table():
            head = _row("th", block.header, block)
            body = "\n".join(_row("td", row, block) for row in block.rows)
            return f'<div class="table"><table>\n<thead>{head}</thead>\n<tbody>\n{body}\n</tbody></table></div>'


def _row(tag: str, cells: Sequence[Text], table: Table) -> str:
    classes = [' class="right"' if is_right else "" for is_right in table.right_aligned]
    written = (f"<{tag}{style}>{_text(cell)}</{tag}>" for cell, style in zip(cells, classes, strict=True))
    return f"<tr>{''.join(written)}</tr>"


def _text(text: Text) -> str:
    parts = []
    for link, spans in groupby(text, lambda span: span.link):
        inner = "".join(map(_span, spans))
        parts.append(f'<a href="{escape(link)}" rel="noreferrer">{inner}</a>' if link else inner)
    return "".join(parts)


def _span(span: Span) -> str:
    text = escape(span.text).replace("\n", "<br>")
    for tag, is_on in (("code", span.code), ("s", span.struck), ("em", span.italic), ("strong", span.bold)):
        if is_on:
            text = f"<{tag}>{text}</{tag}>"
    return text
