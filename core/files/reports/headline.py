"""The title of a report, and the sentences that state its totals."""

from core.files.reports import formats
from core.files.reports.periods import Period
from core.files.reports.tables import has_shares
from core.files.reports.totals import Breakdown, Total
from core.files.reports.translator import ReportTranslator, as_text
from core.files.reports.vocabulary import mentions

MAX_NAMED = 2  # dimensions named in one sentence


def title(period: Period | None, table: str, t: ReportTranslator) -> str:
    if not period:
        return f"{t('title.all')} · {as_text(table)}"
    return f"{t(f'title.{period.kind}')} · {formats.span_text(period.span, period.timeline, t)}"


def total_sentence(total: Total, period: Period | None, t: ReportTranslator, bold: bool = False) -> str:
    """Return a total, and its change from the period before."""
    unit = total.measure.unit
    name = as_text(total.measure.name)
    if name.islower():
        name = name[0].upper() + name[1:]
    stated = t("total.stated", name=name, amount=formats.amount(total.now, unit))
    if bold:
        stated = f"**{stated}**"
    if total.before is None or not period:
        return t("total.alone", stated=stated)
    change = formats.amount(total.change, unit, signed=True)
    values = {"stated": stated, "period": t(period.before_key), "change": change}
    if not total.change:
        return t("total.same", **values)
    if total.before <= 0 or total.now < 0:
        return t("total.against", before=formats.amount(total.before, unit), **values)
    direction = "up" if total.change > 0 else "down"
    return t(f"total.{direction}", percent=formats.percent(abs(total.change), total.before), **values)


def movers_sentence(total: Total, breakdowns: list[Breakdown], t: ReportTranslator) -> str:
    """Return the group of each dimension that moved furthest in the direction of the total."""
    if total.before is None or not total.change:
        return ""
    movers = []
    for breakdown in breakdowns:
        group, second, *_ = sorted(breakdown.groups, key=lambda group: -group.change * total.change)
        if group.change == second.change:
            continue
        change = formats.amount(group.change, total.measure.unit, signed=True)
        movers.append(t("total.mover", column=as_text(breakdown.column), label=as_text(group.label), change=change))
    if not movers:
        return ""
    return t("total.rise" if total.change > 0 else "total.fall", movers=t("and").join(movers), count=len(movers))


def leaders_sentence(total: Total, breakdowns: list[Breakdown], t: ReportTranslator) -> str:
    """Return the largest group of each dimension."""
    leaders = []
    for breakdown in breakdowns:
        first, second = breakdown.groups[:2]
        if first.now == second.now:
            continue
        size = formats.amount(first.now, total.measure.unit)
        if has_shares(breakdown.groups, total):
            size = t("total.with_share", amount=size, share=formats.percent(first.now, total.now))
        leaders.append(t("total.leader", column=as_text(breakdown.column), label=as_text(first.label), size=size))
    return t("total.largest", leaders=t("and").join(leaders), count=len(leaders)) if leaders else ""


def worth_naming(total: Total, breakdowns: list[Breakdown]) -> list[Breakdown]:
    """Return the breakdowns that a sentence on the total may name. A status explains nothing."""
    parts = [each for each in breakdowns if each.total == total and len(each.groups) > 1]
    return [each for each in parts if not mentions(each.column, "stage")][:MAX_NAMED]
