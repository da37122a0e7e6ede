"""Lays out a breakdown as a Markdown table that fits a phone."""

from collections.abc import Iterable
from decimal import Decimal

from core.files.reports import formats
from core.files.reports.totals import Breakdown, Group, Total
from core.files.reports.translator import ReportTranslator, as_text
from core.text.language import display_width

PHONE_WIDTH = 36  # Telegram's layout turns a wider table into a list
GAP = 2
MAX_ROWS = 7  # "Other" included
SHORTEST_LABEL = 9
SMALL_AMOUNT = 1000  # a column below it keeps its decimals


def shown_groups(breakdown: Breakdown, t: ReportTranslator) -> list[Group]:
    """Return the largest groups, and one more that holds the rest."""
    groups, total = breakdown.groups, breakdown.total
    if len(groups) > MAX_ROWS:
        largest = sorted(groups, key=lambda group: abs(group.now), reverse=True)[: MAX_ROWS - 1]
        groups = sorted((group for group in largest if group.now), key=lambda group: group.now, reverse=True)
        now = total.now - sum(group.now for group in groups)
        before = (total.before or Decimal(0)) - sum(group.before for group in groups)
        is_taken = any(group.label == t("other") for group in groups)
        groups.append(Group(t("remaining" if is_taken else "other"), now, before))
    return groups


def has_shares(groups: list[Group], total: Total) -> bool:
    """Shares of a total mean nothing once a part is negative."""
    return total.now > 0 and all(group.now >= 0 for group in groups)


def markdown_table(breakdown: Breakdown, t: ReportTranslator, *, for_file: bool = False) -> str:
    """Return the table. A file has room for whole names and amounts."""
    groups, total = shown_groups(breakdown, t), breakdown.total
    labels = [_heading(breakdown.column), *(as_text(group.label) for group in groups)]
    ratios = []
    if has_shares(groups, total):
        ratios.append([t("share"), *(formats.percent(group.now, total.now) for group in groups)])
    if total.before is not None:
        ratios.append([t("change"), *(_change(group, t) for group in groups)])
    amounts = [group.now for group in groups]
    columns = [_amount_column(_in_full(amounts), total, t), *ratios]
    if for_file:
        columns[0][0] = _heading(total.measure.name)
        return _as_markdown(labels, columns)
    short = formats.scaled(amounts, t)
    if short and _widest(labels[1:]) > _room(columns):
        columns[0] = _amount_column(short, total, t)
    return _as_markdown(_fitted(labels, _room(columns)), columns)


def _heading(column: str) -> str:
    return as_text(column[:1].upper() + column[1:])


def _as_markdown(labels: list[str], columns: list[list[str]]) -> str:
    rows = zip(labels, *columns, strict=True)
    header, *body = [f"| {' | '.join(row)} |" for row in rows]
    return "\n".join([header, "|---|" + "---:|" * len(columns), *body])


def _in_full(amounts: list[Decimal]) -> list[str]:
    has_decimals = any(amount != amount.to_integral_value() for amount in amounts)
    places = 2 if has_decimals and max(map(abs, amounts)) < SMALL_AMOUNT else 0
    return [formats.number(amount, places) for amount in amounts]


def _amount_column(cells: list[str], total: Total, t: ReportTranslator) -> list[str]:
    name = _heading(total.measure.name)
    fits = display_width(name) <= max(_widest(cells), 8)
    return [name if fits else t("total"), *cells]


def _change(group: Group, t: ReportTranslator) -> str:
    """Return a percentage where one has a meaning, and otherwise a word."""
    if group.before > 0 and group.now >= 0:
        return formats.percent(group.change, group.before, signed=True)
    return t("new" if group.now > 0 and not group.before else "no_percent")


def _room(columns: list[list[str]]) -> int:
    return PHONE_WIDTH - sum(_widest(column) + GAP for column in columns)


def _fitted(labels: list[str], room: int) -> list[str]:
    """Return the labels cut to the room, unless that would leave too little to tell them apart."""
    if room < SHORTEST_LABEL and _widest(labels[1:]) > room:
        return labels
    for cut in (_cut_end, _cut_middle):
        short = [cut(label, room) if display_width(label) > room else label for label in labels]
        if len(set(short)) == len(set(labels)):
            return short
    return labels


def _cut_end(label: str, room: int) -> str:
    return _start(label, room - 1).rstrip() + "…"


def _cut_middle(label: str, room: int) -> str:
    start = _cut_end(label, room // 2)
    return start + _start(label[::-1], room - display_width(start))[::-1].lstrip()


def _start(text: str, room: int) -> str:
    while text and display_width(text) > room:
        text = text[:-1]
    return text


def _widest(cells: Iterable[str]) -> int:
    return max(map(display_width, cells))
