"""How the text of a document shows what is not plain text: struck words, notes, pictures and merged cells."""

import re
import textwrap

PAGE_BREAK = "\ufdd0"  # Unicode keeps U+FDD0 to U+FDEF for a program's own use
GAP = "\ufdef"  # becomes a space, unless there is one beside it
RESERVED = re.compile("[\ufdd0-\ufdef]")
AS_ABOVE = "[as above]"  # in a cell that is merged with the one above
UNREAD = ("picture", "drawing", "chart", "object")
LONGEST_STRUCK = 150  # so that every passage of a long struck text has marks of its own
LONGEST_DESCRIPTION = 200

_PLACEHOLDER = re.compile(rf"\[({'|'.join(UNREAD)})(?:: [^\[\]]*)?\]")
_NOT_A_VALUE = re.compile(rf"~~[^~]+~~|\[\^\d+\]|\[not filled in\]|{re.escape(AS_ABOVE)}")


def struck(text: str) -> str:
    pages = []
    for on_page in text.replace("~", "∼").split(PAGE_BREAK):
        pages.append(" ".join(f"~~{piece}~~" for piece in textwrap.wrap(on_page.strip(), LONGEST_STRUCK)))
    return f"{GAP * text[:1].isspace()}{PAGE_BREAK.join(pages)}{GAP}"


def placeholder(kind: str, description: str = "") -> str:
    """Return what stands in the text for one of UNREAD, with the author's description of it."""
    description = " ".join(re.sub(r"[\[\]]", " ", RESERVED.sub("", description)).split())[:LONGEST_DESCRIPTION]
    return f"[{kind}: {description}]" if description else f"[{kind}]"


def placeholders_in(text: str) -> list[str]:
    """Return the kind of each placeholder."""
    return _PLACEHOLDER.findall(text)


def without_placeholders(text: str) -> str:
    return _PLACEHOLDER.sub("", text)


def cell_value(text: str) -> str:
    """Return a cell's text as it goes into a table for queries."""
    return _NOT_A_VALUE.sub("", without_placeholders(text)).strip()
