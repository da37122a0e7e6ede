"""The warning that ends a file with unverified figures, because a file is forwarded without the chat's warning."""

from collections.abc import Sequence

from core.domain.events import Figure
from core.files.reports.translator import as_text
from core.languages import strings

MAX_NAMED = 20
MARK = "\n\n> **(!)** "  # the PDF's font has no warning sign


def with_warning(name: str, content: str, figures: Sequence[Figure], language: str) -> str:
    """Return the content and a warning of its unverified figures. CSV has no place for one."""
    is_csv = name.lower().endswith(".csv") or (name.lower().endswith(".xlsx") and "|" not in content)
    doubted = list(dict.fromkeys(one.text for one in figures if not one.source and one.text in content))
    if is_csv or not doubted:
        return content
    named = "; ".join(map(as_text, doubted[:MAX_NAMED])) + ("; …" if len(doubted) > MAX_NAMED else "")
    return content.rstrip() + MARK + strings(language, "outputs")["warning.unverified"].format(figures=named)


def without_warning(content: str) -> str:
    text, mark, warning = content.rpartition(MARK)
    return text if mark and "\n" not in warning else content
