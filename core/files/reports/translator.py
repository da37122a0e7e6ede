"""The sentences of a report in its language, and the user's text made safe to put into them."""

import re

from core.files.queries.result_text import one_line
from core.languages import strings
from core.text.language import language_wanted

MAX_LABEL = 60  # characters
# Telegram's layout shows a backslash as it is, so Markdown's marks are replaced by characters that look like them.
LOOK_ALIKES = str.maketrans({"*": "∗", "`": "ˋ", "|": "¦", "~": "∼", "<": "‹", "\\": "∖", "[": "［", "]": "］"})
EDGE_UNDERSCORE = re.compile(r"(?<![^\W_])_|_(?![A-Za-z0-9])")


class ReportTranslator:
    def __init__(self, language: str) -> None:
        self.language = language

    def __call__(self, key: str, /, **values: object) -> str:
        """Return the sentence with this key. A key that ends in "_one" is used in its place when `count` is 1."""
        texts = strings(self.language, "reports")
        if "." not in key:
            key = f"words.{key}"
        if values.get("count") == 1 and f"{key}_one" in texts:
            key = f"{key}_one"
        return texts[key].format(**values)

    def listed(self, items: list[str], most: int | None = None) -> str:
        return self("comma").join(items[:most]) + ("…" if most and len(items) > most else "")


def report_language(request: str, interface: str) -> str:
    """Return the request's language. Only English and Chinese can be detected, so any other interface language wins."""
    return language_wanted(request, interface) if interface in ("en", "zh") else interface


def as_text(value: str, limit: int = MAX_LABEL) -> str:
    """Return a cell or a column name on one line, with nothing that Markdown would read as markup."""
    text = one_line(value, limit).translate(LOOK_ALIKES)
    return EDGE_UNDERSCORE.sub("＿", text)
