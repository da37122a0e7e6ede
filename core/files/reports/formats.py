"""Numbers and dates as a report writes them."""

from datetime import date
from decimal import ROUND_HALF_UP, Context, Decimal

from core.files.queries.result_text import plain
from core.files.reports.periods import DateRange
from core.files.reports.timeline import Timeline
from core.files.reports.translator import ReportTranslator

ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)  # room for the largest DOUBLE


def exact(value: object) -> Decimal:
    """Return a query's number without floating-point noise. NULL is zero."""
    return Decimal(0) if value is None else Decimal(plain(value))


def number(value: Decimal, places: int | None = None) -> str:
    """With thousands separators. Unless told, it has two decimals, or none if it is whole."""
    if places is None:
        places = 0 if value == value.to_integral_value() else 2
    rounded = value.quantize(Decimal(1).scaleb(-places), context=ROUNDING)
    return f"{rounded or abs(rounded):,f}"


def amount(value: Decimal, unit: str, signed: bool = False) -> str:
    """Return a number with its currency sign or unit."""
    sign = "+" if signed and value > 0 else ""
    if value < 0:
        sign = "-"
    digits = number(abs(value))
    if unit in ("", "mixed"):
        return sign + digits
    scale, _, symbol = unit.rpartition(" ")  # as in "thousand $"
    if "/" in unit or (symbol[0].isalpha() and symbol[-1] not in "$¥"):
        return f"{sign}{digits} {unit}"
    return f"{sign}{symbol}{digits} {scale}".rstrip()


def scaled(values: list[Decimal], t: ReportTranslator) -> list[str] | None:
    """Large numbers in one short scale, such as 12.35M, or None if they are too small for any."""
    largest = max(map(abs, values))
    for scale in t("scales").split():
        power, name = scale.split(":")
        size = 10 ** int(power)
        if largest >= max(size, 10**6):
            return [number(value / size, 1 if largest >= 100 * size else 2) + name for value in values]
    return None


def percent(part: Decimal, whole: Decimal, signed: bool = False) -> str:
    value = 100 * part / whole
    if Decimal("99.95") <= abs(value) < 100:  # "down 100.0%" would say that nothing is left
        digits = number(min(abs(value), Decimal("99.99")).copy_sign(value), 2)
    else:
        digits = number(value, 1 if abs(value) < 1000 else 0)
    return f"+{digits}%" if signed and value > 0 else f"{digits}%"


def day_text(day: date, t: ReportTranslator, form: str = "day") -> str:
    name = t("date.month_names").split()[day.month - 1]
    return t(f"date.{form}", year=day.year, month=day.month, name=name, day=day.day)


def month_text(day: date, timeline: Timeline, t: ReportTranslator) -> str:
    return day_text(day, t, "month_year" if timeline.has_year else "month")


def span_text(span: DateRange, timeline: Timeline, t: ReportTranslator) -> str:
    if span.is_whole_months:
        first, last = month_text(span.first, timeline, t), month_text(span.last, timeline, t)
        return first if first == last else t("date.range", first=first, last=last)
    if span.length == 1:
        return day_text(span.first, t, "full")
    forms = ("full", "full")
    if span.first.year == span.last.year:
        forms = ("start", "end_in_month" if span.first.month == span.last.month else "end")
    return t("date.range", first=day_text(span.first, t, forms[0]), last=day_text(span.last, t, forms[1]))
