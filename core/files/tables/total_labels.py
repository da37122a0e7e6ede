"""The words by which a row says that it is a total or an average. The patterns are for both Python and DuckDB."""

import re
from typing import Literal

SPACES = "[ \u3000]*"
AVERAGE = r"平均|均值|\b(average|avg|mean)\b"
CARRIED = r"(?i:(carried|brought) forward|承前[页頁]|[过過]次[页頁])"  # a page's sum, or an opening balance
LABEL = (
    rf"(?i)[合总總小共累]{SPACES}[计計]|汇总|[匯彙]總|[总總][和数數额額]|{AVERAGE}|{CARRIED}"
    r"|\b((grand|sub|overall)[- ]?)?(totals?|totale|sum|summe|gesamt(summe)?|zwischensumme|totaal)\b|итого"
)
# No product or company is called this.
UNMISTAKABLE = rf"(?i)[合总總小]{SPACES}[计計]|本[日月季年期]累[计計]|(grand|sub)[- ]?total"
DECORATION = re.compile(r"[(（][^()（）]*[)）]|本[页頁日周週月季年期]|[值\W_]")
WHAT_IS_SUMMED = re.compile(
    r"(?i)(for|of|all|per)\b.*|(.* )?(sales|revenues?|amount|costs?|expenses|income|assets|liabilities)"
    r"|general|q[1-4]|(q[1-4] |fy ?)?(19|20)\d\d|.*[页月年期周]|.*(金额|金額|收入|支出)"
)

# "Subtotal"; "Total", which is also a company; "East Total"; "Total Care"; and no such word.
LabelKind = Literal["unmistakable", "bare", "named", "partial", "none"]


def other_words(label: str) -> str:
    """Return the label without its word for a total, in lower case: "east" for "East Total"."""
    return re.sub(LABEL, "", label).strip(" :：-").lower()


def ends_as_total(label: str) -> bool:
    return label.lower().startswith(other_words(label))


def label_kind(label: str, names_a_group: bool) -> LabelKind:
    """Classify a cell that matches LABEL. `names_a_group` says that its other words are a name in the table."""
    if not label:
        return "none"
    if re.search(CARRIED, label) and not re.search(LABEL, re.sub(CARRIED, "", label)):
        return "partial"
    rest, is_unmistakable = other_words(label), bool(re.search(UNMISTAKABLE, label))
    if not DECORATION.sub("", rest):
        return "unmistakable" if is_unmistakable else "bare"
    is_own_word = ends_as_total(label) or " " in label  # 综合计划部 holds 合计 by chance
    if names_a_group or WHAT_IS_SUMMED.fullmatch(rest) or (is_unmistakable and is_own_word):
        return "named"
    return "partial"
