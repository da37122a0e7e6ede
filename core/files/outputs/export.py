"""Makes a file for the user, from Markdown, CSV or a query, within stated limits."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from core.domain.errors import ToolError
from core.files.queries.engine import View, capped
from core.files.queries.result_text import count

TEXT_SUFFIXES = (".md", ".txt")
CHART_SUFFIXES = (".xlsx", ".docx", ".pdf", ".html")  # the formats that hold charts
SUFFIXES = (*TEXT_SUFFIXES, ".csv", *CHART_SUFFIXES)
MAX_CHARACTERS = {".docx": 200_000, ".pdf": 200_000, ".html": 500_000, ".xlsx": 500_000, ".csv": 500_000}
MAX_CHARTS = 20
MAX_MEGABYTES = 45
MAX_NAME = 120  # bytes before the suffix


@dataclass(frozen=True)
class ChartFile:
    path: Path
    of_report: bool = False


@dataclass(frozen=True)
class Export:
    name: str
    data: bytes
    summary: str  # tells the model what it holds
    lacks_font: bool = False


async def export(
    views: Sequence[View], name: str, content: str, query: str, charts: Sequence[ChartFile] = ()
) -> Export:
    if bool(content.strip()) == bool(query.strip()):
        raise ToolError("Give either content, a query or a source, and leave the others empty.")
    stem, suffix = safe_name(name, ".md" if content.strip() else ".xlsx")
    content = content.encode(errors="replace").decode()  # JSON can carry half of a surrogate pair
    if suffix in TEXT_SUFFIXES:
        if not content.strip():
            raise ToolError(f"A {suffix} file is made from content. For a query, end the name in .xlsx or .csv.")
        made = Export(stem + suffix, content.encode(), count(len(content), "character"))
    elif len(content) > MAX_CHARACTERS[suffix]:
        raise ToolError(f"Too long: {len(content)} characters. The limit for {suffix} is {MAX_CHARACTERS[suffix]}.")
    else:
        made = await capped(_write, views, stem, suffix, content, query, charts[:MAX_CHARTS])
    if len(made.data) >= MAX_MEGABYTES * 10**6:
        raise ToolError(f"The file would be over the limit of {MAX_MEGABYTES} MB. Put less in it.")
    return made


def safe_name(name: str, default_suffix: str) -> tuple[str, str]:
    visible = "".join(character for character in name if unicodedata.category(character)[0] != "C")
    base = re.sub(r'[<>:"|?*]', "_", " ".join(re.split(r"[/\\]", visible)[-1].split())).rstrip(". ")
    stem, suffix = base, default_suffix
    if found := re.fullmatch(r"(.*)(\.(?:7z|[a-z][a-z0-9]{0,9}))", base, re.IGNORECASE):  # "sales 2024.10" has none
        stem, suffix = found[1], found[2].lower()
    if suffix not in SUFFIXES:
        raise ToolError(f"Cannot make a {suffix} file. End the name in one of: {', '.join(SUFFIXES)}.")
    stem = stem.encode()[:MAX_NAME].decode(errors="ignore").strip(". ") or "export"
    device = re.match(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", stem, re.IGNORECASE)  # Windows cannot save these
    return f"_{stem}" if device else stem, suffix


def _write(
    views: Sequence[View], stem: str, suffix: str, content: str, query: str, charts: Sequence[ChartFile]
) -> Export:
    """For the child process only, which alone loads the writers."""
    from core.files.outputs.formats import from_content, from_query

    if query.strip():
        return from_query(views, stem, suffix, query)
    return from_content(stem, suffix, content, charts)
