"""Notes on a report's rows: those left out, and those counted that a reader may not expect."""

from core.files.queries.identifiers import quote_text
from core.files.queries.result_text import one_line
from core.files.queries.statuses import YES
from core.files.reports import formats
from core.files.reports.columns import ColumnProfile
from core.files.reports.conditions import left_out_kinds, unmatched_values
from core.files.reports.periods import data_span
from core.files.reports.queries import all_of
from core.files.reports.scope import ReportScope
from core.files.reports.translator import ReportTranslator, as_text
from core.files.reports.vocabulary import mentions

MAX_STATUSES = 30  # a column with more values is no status
MAX_STATUS_COLUMNS = 2
MAX_LISTED = 5
MAX_CONDITION = 200  # characters shown


class RowNotes:
    def __init__(self, scope: ReportScope, t: ReportTranslator) -> None:
        self._source, self._scope, self._t = scope.source, scope, t
        self._counted = scope.rows(scope.in_period)

    def warnings(self) -> list[str]:
        scope, measure = self._scope, self._scope.measure
        notes = [self._currencies(), self._left_out()]
        notes += self._reversed_rows()
        notes.append(self._repeated())
        if measure.value and not measure.is_net:
            notes.append(self._note("negative", all_of(self._counted, f"{measure.value} < 0")))
        if measure.value and not measure.order:
            is_blank = all_of(self._counted, f"{measure.value} ISNULL")
            notes.append(self._note("no_amount", is_blank, column=as_text(measure.name)))
        if scope.period:
            notes.append(self._note("no_date", scope.rows(f"{scope.period.timeline.sql} ISNULL")))
        return [note for note in notes if note]

    def filtering(self) -> list[str]:
        """Return what must not be missed about `where`: the statuses that it leaves out, and values that no row has."""
        scope, t = self._scope, self._t
        if kinds := left_out_kinds(scope.written_where):
            named = t("and").join(t(f"status.{kind}") for kind in kinds)
            condition = all_of(scope.in_period, scope.in_currency, f"{scope.where} IS NOT TRUE")
            return [self._note("kinds_left_out", condition, kinds=named) or t("note.no_such_kinds", kinds=named)]
        values = unmatched_values(self._source, scope.columns, scope.written_where)
        return [t("note.unmatched", value=as_text(value)) for value in values[:MAX_LISTED]]

    def period_before(self) -> list[str]:
        """Say what `where` did to the period before, whose rows may be marked in other ways."""
        scope = self._scope
        if not scope.where:
            return []
        condition = all_of(scope.in_period_before, scope.in_currency, f"{scope.where} IS NOT TRUE")
        notes = [self._note("left_out_before", condition) or self._t("note.none_left_out_before")]
        for is_marked, names in self._marked():
            notes.append(self._note("reversed_before", scope.rows(scope.in_period_before, is_marked), **names))
        return notes

    def whole_table(self, rows_in_table: int) -> str:
        """Return the whole table's totals, if the period is only a part of it."""
        scope, t = self._scope, self._t
        if not scope.period or all(map(scope.period.span.holds, scope.period.timeline.days)):
            return ""
        measures = [measure for measure in scope.measures if measure.value and not scope.is_level(measure)]
        selected = ", ".join(["count(*) AS row_count", *(measure.total for measure in measures)])
        rows, *values = self._source.one(f"SELECT {selected} FROM {self._source.table} WHERE {scope.rows()}")
        parts = [t("row_count", count=rows)]
        for measure, value in zip(measures, values, strict=True):
            parts.append(f"{as_text(measure.name)} {formats.amount(formats.exact(value), measure.unit)}")
        dates = formats.span_text(data_span(scope.period.timeline), scope.period.timeline, t)
        key = "note.whole_table" if rows == rows_in_table else "note.whole_table_filtered"
        return t(key, dates=dates, totals=t("clause").join(parts))

    def _size(self, rows: int, value: object) -> str:
        """Return a number of rows, with their amount unless the report only counts."""
        count = self._t("row_count", count=rows)
        if not self._scope.measure.value or value is None:
            return count
        return self._t("with_amount", rows=count, amount=formats.amount(formats.exact(value), self._scope.measure.unit))

    def _note(self, name: str, condition: str, **values: str) -> str:
        """Return the note on the rows that meet the condition, or "" if there are none."""
        selected = f"count(*) AS {name}_rows, {self._scope.measure.total} AS total"
        rows, value = self._source.one(f"SELECT {selected} FROM {self._source.table} WHERE {condition}")
        return self._t(f"note.{name}", rows=self._size(rows, value), **values) if rows else ""

    def _left_out(self) -> str:
        scope = self._scope
        if not scope.where or left_out_kinds(scope.written_where):
            return ""
        shown = one_line(scope.written_where[1:-1], MAX_CONDITION).replace("`", "'")
        condition = all_of(scope.in_period, scope.in_currency, f"{scope.where} IS NOT TRUE")
        return self._note("left_out", condition, where=shown) or self._t("note.none_left_out", where=shown)

    def _currencies(self) -> str:
        scope, t = self._scope, self._t
        if not scope.currency:
            return ""
        others = all_of(scope.where, scope.in_period, f"({scope.currency.condition}) IS NOT TRUE")
        found = self._source.rows(
            f"SELECT {scope.currency.column.sql}, count(*) AS row_count, {scope.measure.total} AS total "
            f"FROM {self._source.table} WHERE {others} GROUP BY 1 ORDER BY 2 DESC, 1"
        )
        chosen = as_text(scope.currency.name or t("blank"))
        if not found:
            return t("note.one_currency", currency=chosen)
        parts = []
        for name, rows, value in found:
            amount = f"{formats.number(formats.exact(value))} {as_text(name or t('blank'))}"
            parts.append(t("with_amount", rows=t("row_count", count=rows), amount=amount))
        return t("note.currencies", currency=chosen, others=t.listed(parts, MAX_LISTED))

    def mixed_signs(self) -> str:
        mixed = [as_text(measure.name) for measure in self._scope.measures if measure.unit == "mixed"]
        return self._t("note.mixed_signs", columns=self._t.listed(mixed)) if mixed else ""

    def _reversed_rows(self) -> list[str]:
        """Says whether refunded, cancelled and unpaid rows are counted."""
        scope = self._scope
        notes = []
        for is_marked, names in self._marked():
            note = self._note("reversed_counted", all_of(self._counted, is_marked), **names)
            if not note and left_out_kinds(scope.written_where):  # the line under the headline has said so
                continue
            if not note and scope.where:
                note = self._note("reversed_left_out", all_of(scope.in_period, scope.in_currency, is_marked), **names)
            notes.append(note or self._t("note.reversed_none", **names))
        return notes

    def _marked(self) -> list[tuple[str, dict[str, str]]]:
        """Return, for each column that marks such rows, the SQL that finds them and the words for a note."""
        marked = []
        for column in self._scope.columns:
            if values := self._reversed_values(column):
                is_marked = f"{column.sql}::VARCHAR IN ({', '.join(map(quote_text, values))})"
                listed = " / ".join(map(as_text, values[:MAX_LISTED]))
                marked.append((is_marked, {"column": as_text(column.name), "values": listed}))
        return marked[:MAX_STATUS_COLUMNS]

    def _reversed_values(self, column: ColumnProfile) -> list[str]:
        is_status, is_flag = mentions(column.name, "status"), mentions(column.name, "reversed")
        if column.distinct > MAX_STATUSES or not (is_status or is_flag):
            return []
        rows = self._source.inspect(
            f"SELECT DISTINCT {column.sql}::VARCHAR FROM {self._source.table} WHERE {column.sql} NOTNULL ORDER BY 1"
        )
        is_yes_or_no = is_flag and column.distinct <= 2
        is_payment = self._scope.measure.is_money and not is_flag
        return [value for (value,) in rows if _means_reversed(value, is_yes_or_no, is_payment)]

    def _repeated(self) -> str:
        if self._scope.measure.is_repeated:  # each order is counted once
            return ""
        value = self._scope.measure.value or "1"
        copies = (
            f"SELECT count(*) - 1 AS copies, any_value({value}) AS amount FROM {self._source.table} "
            f"WHERE {self._counted} GROUP BY {', '.join(column.sql for column in self._scope.columns)}"
        )
        rows, total = self._source.one(
            f"SELECT sum(copies) AS repeated_rows, sum(copies * amount) AS total FROM ({copies}) WHERE copies > 0"
        )
        return self._t("note.repeated", rows=self._size(rows, total)) if rows else ""


def _means_reversed(value: str, is_yes_or_no: bool, is_payment: bool) -> bool:
    if is_yes_or_no and value.lower() in YES:
        return True
    if mentions(value, "reversed"):
        return not mentions(value, "negation")
    return is_payment and mentions(value, "unpaid")
