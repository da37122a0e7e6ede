"""What each column holds, judged by its name and its values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from core.domain.files import Column
from core.files.queries.identifiers import quote_name
from core.files.reports.queries import ReportQueries
from core.files.reports.vocabulary import mentions, role_of_name
from core.files.tables.unit_notes import is_money

MONEY_ROLES = ("sales", "amount", "cost", "profit", "charge")
ADDITIVE_ROLES = (*MONEY_ROLES, "quantity", "unknown")
NUMBER_TYPES = ("BIGINT", "DECIMAL", "DOUBLE")
COLUMNS_PER_QUERY = 10  # each count of distinct values takes memory
FEWEST_FOR_A_PATTERN = 5  # values; fewer may look like ids by chance
CODE_DIGITS = 5
FEW_LABELS = 50
LONGEST_LABEL = 40  # characters on average
ID_PATTERN = r"[A-Za-z]{1,5}[_#-]?\d+|[a-z]+_\w*\d\w*"
DIMENSION_LISTS = ("product", "place", "dimension")  # in vocabulary.toml, the best first


@dataclass(frozen=True)
class ColumnProfile:
    name: str
    type: str
    unit: str
    filled: int
    distinct: int
    low: float = 0
    high: float = 0
    length: float = 0  # of its text, on average
    holds_ids: bool = False  # every value is like cus_16
    role: str = "text"  # "text", "date", "unknown", or a role in vocabulary.toml
    unit_column: str = ""
    errors: str = ""

    @property
    def sql(self) -> str:
        return quote_name(self.name)

    @property
    def is_number(self) -> bool:
        return self.type.startswith(NUMBER_TYPES)


def profile_columns(source: ReportQueries, columns: Sequence[Column]) -> list[ColumnProfile]:
    """Return the profiles of the columns that hold any value."""
    profiles = []
    for start in range(0, len(columns), COLUMNS_PER_QUERY):
        batch = columns[start : start + COLUMNS_PER_QUERY]
        [row] = source.inspect(f"SELECT {', '.join(map(_statistics, batch))} FROM {source.table}")
        for index, column in enumerate(batch):
            profile = ColumnProfile(column.name, column.type, column.unit, *row[index * 6 : index * 6 + 6])
            if profile.filled:
                profiles.append(
                    replace(profile, role=_role(profile), unit_column=column.unit_column, errors=column.errors)
                )
    return profiles


def _statistics(column: Column) -> str:
    name = quote_name(column.name)
    counts = f"count({name}), count(DISTINCT {name})"
    if column.type.startswith(NUMBER_TYPES):
        return f"{counts}, min({name})::DOUBLE, max({name})::DOUBLE, 0, false"
    if column.type == "VARCHAR":
        return f"{counts}, 0, 0, avg(length({name})), bool_and({name} SIMILAR TO '{ID_PATTERN}')"
    return f"{counts}, 0, 0, 0, false"


def _role(column: ColumnProfile) -> str:
    if column.type in ("DATE", "TIMESTAMP"):
        return "date"
    if not column.is_number:
        return "text"
    if column.unit == "%":
        return "rate"
    if column.unit == "h":
        return "quantity"
    named = role_of_name(column.name)
    holds_fractions = column.type != "BIGINT" and column.low >= -1 and column.high <= 1
    if holds_fractions and not column.unit and named in ("", "charge", "profit"):
        return "rate"
    has_currency_sign = is_money(column.unit) or mentions(column.unit_column, "currency")
    if has_currency_sign and named in ("", "identifier", "calendar"):
        return "amount"
    return named or _role_of_values(column)


def _role_of_values(column: ColumnProfile) -> str:
    """Return the role of a column whose name says nothing."""
    if column.type != "BIGINT":
        return "unknown"
    if column.low >= 1990 and column.high <= 2100:
        return "calendar"
    if column.filled < FEWEST_FOR_A_PATTERN:
        return "unknown"
    is_sequence = column.distinct == column.filled and column.high - column.low < 1.2 * column.filled
    digits = len(str(int(column.high)))
    is_code = digits >= CODE_DIGITS and column.low >= 10 ** (digits - 1)
    return "identifier" if is_sequence or is_code else "unknown"


def first_named(columns: Sequence[ColumnProfile], list_name: str) -> ColumnProfile | None:
    """Return the first column whose name holds a term of that list in vocabulary.toml."""
    return next((column for column in columns if mentions(column.name, list_name)), None)


def order_column(columns: Sequence[ColumnProfile]) -> ColumnProfile | None:
    """Return the column of order numbers. Beside "Lineitem" columns, Shopify calls it Name."""
    if first_named(columns, "line_item"):
        return next((column for column in columns if column.name == "Name"), first_named(columns, "order"))
    return first_named(columns, "order")


def dimensions(columns: Sequence[ColumnProfile]) -> list[ColumnProfile]:
    """Return the columns that are worth grouping by, the best first."""
    usable = [column for column in columns if _can_label(column) and column is not order_column(columns)]
    names = [column for column in usable if not column.is_number and not mentions(column.name, "code")]
    ids = [column for column in usable if mentions(column.name, "entity") and not mentions(column.name, "line")]
    return sorted(names or ids, key=_dimension_rank)


def calendar_columns(columns: Sequence[ColumnProfile]) -> list[ColumnProfile]:
    """Return the columns with a few years, quarters, weeks or the like."""
    few = [column for column in columns if 1 < column.distinct <= FEW_LABELS]
    return [column for column in few if role_of_name(column.name) == "calendar"]


def _can_label(column: ColumnProfile) -> bool:
    if column.role not in ("text", "identifier") or column.distinct < 2 or column.length > LONGEST_LABEL:
        return False
    if role_of_name(column.name) == "calendar":
        return False
    if any(mentions(column.name, kind) for kind in ("free_text", "currency", "order", "reversed")):
        return False
    is_known = any(mentions(column.name, kind) for kind in DIMENSION_LISTS)
    return is_known or column.distinct <= max(FEW_LABELS, column.filled / 2)


def _dimension_rank(column: ColumnProfile) -> tuple[bool, ...]:
    known = [mentions(column.name, kind) for kind in DIMENSION_LISTS]
    is_id, is_unique = column.holds_ids and not any(known), column.distinct == column.filled
    return is_id, mentions(column.name, "stage"), *(not each for each in known), is_unique, column.distinct > FEW_LABELS
