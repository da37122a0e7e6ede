"""SQL macros that recognise refunded, cancelled and returned rows, however an export spells their status.

A condition such as `NOT is_refund(status)` stays right for next week's file, which may have other statuses.
"""

import re

from core.files.queries.identifiers import quote_text

# These are read by both Python and DuckDB, on lower-case text.
KINDS = {
    "refund": "refund(?:s|ed|ing)?(?:[^a-z]|$)|退款|退费",
    "cancelled": "cancel|取消",
    "returned": "return(?:s|ed)?(?:[^a-z]|$)|退货|退貨",
}
NEGATION = (
    "(?:^|[^a-z])(?:no|not|non|failed|rejected|denied|declined)(?:[^a-z]|$)|未[退取申]|无[退取]|没有|关闭|失败|拒绝"
)
YES = ("true", "yes", "y", "1", "是")
ANY_COLUMN = "lower(COLUMNS(*)::VARCHAR)"  # a condition on this must hold for every column


def macros() -> str:
    """Return the SQL that defines `is_refund`, `is_cancelled`, `is_returned` and `is_yes`. NULL gives false."""
    text = "lower(coalesce(status::VARCHAR, ''))"
    is_yes = f"CREATE TEMP MACRO is_yes(status) AS {text} IN ({', '.join(map(quote_text, YES))});"
    return is_yes + "".join(
        f"CREATE TEMP MACRO is_{kind}(status) AS "
        f"regexp_matches({text}, {quote_text(pattern)}) AND NOT regexp_matches({text}, {quote_text(NEGATION)});"
        for kind, pattern in KINDS.items()
    )


def kinds_in(text: str) -> list[str]:
    """Return the kinds of status that the text names."""
    return [kind for kind, pattern in KINDS.items() if re.search(pattern, text.lower())]
