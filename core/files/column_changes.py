"""Compares the columns of two tables, to tell whether one is an earlier export of the other and what changed."""

from dataclasses import dataclass

from core.domain.files import Column, Table
from core.files.tables.unit_notes import split_unit

KINDS = {"BIGINT": "number", "DECIMAL": "number", "DOUBLE": "number", "DATE": "date", "TIMESTAMP": "date"}
RELATED = 0.5  # the share of column names that two tables have in common
SAME = 0.75


@dataclass(frozen=True)
class ColumnChanges:
    added: tuple[str, ...]
    removed: tuple[str, ...]
    retyped: tuple[str, ...]  # from numbers to text, say, or to another currency
    shared: float  # of the wider table's column names

    @property
    def is_related(self) -> bool:
        return self.shared >= RELATED

    @property
    def is_same_export(self) -> bool:
        """Whether columns were only added or only removed, or else few were renamed."""
        return self.shared >= SAME or (self.is_related and not (self.added and self.removed))


def column_changes(earlier: Table, later: Table) -> ColumnChanges:
    """Return the changes. The order of the columns and the case of their names do not count."""
    old, new = ({column.name.lower(): column for column in table.columns} for table in (earlier, later))
    added = tuple(column.name for key, column in new.items() if key not in old)
    removed = tuple(column.name for key, column in old.items() if key not in new)
    retyped = tuple(column.name for key, column in new.items() if key in old and _differ(old[key], column))
    return ColumnChanges(added, removed, retyped, len(old.keys() & new.keys()) / max(len(old), len(new)))


def _differ(old: Column, new: Column) -> bool:
    if not (old.values and new.values):  # an empty column has no type of its own
        return False
    old_kind, new_kind = (KINDS.get(column.type.partition("(")[0], column.type) for column in (old, new))
    units = {old.unit, new.unit} - {""}
    is_rescaled = split_unit(old.unit)[0] != split_unit(new.unit)[0]  # figures with no unit are not in thousands
    return old_kind != new_kind or len(units) > 1 or is_rescaled
