"""Finds the rows that may be totals, with what the rule in totals.py needs to know of each."""

from functools import cache
from typing import NamedTuple

from core.files.queries.identifiers import quote_text
from core.files.tables.cell_kinds import NOTHING
from core.files.tables.grid import Grid
from core.files.tables.running_sums import Sums
from core.files.tables.total_labels import LABEL, UNMISTAKABLE, LabelKind, ends_as_total, label_kind, other_words

LONGEST_LABEL = 60
MAX_ODD = 2000  # rows; any more, and that is how the data looks
MAX_COMPARED = 40  # columns
EVERYTHING = r"(?i)all( \w+)?|全部|所有"


class Candidate(NamedTuple):
    line: int
    label: str  # its cell with a word such as Total, if any
    kind: LabelKind
    words: int  # its cells of text or dates
    is_sparse: bool  # it has fewer of those than most rows, or it has a misfit
    has_blanks: bool  # in a column of text or dates
    misfit: str  # text where a date or a serial number belongs
    has_details: bool  # text or a date besides the label, which neither row next to it has
    own: Sums
    before: Sums  # of the ordinary rows since the candidate before it


def find_candidates(grid: Grid, numeric: list[str], dated: list[str], names: list[str]) -> list[Candidate]:
    """Return the last row, and the rows with a label such as Total, with figures alone or with an unusual shape."""
    worded = [column for column in grid.columns if column not in numeric]
    keys = dated + [column for column in numeric[:1] if column == grid.columns[0]]
    usual_words = _select_candidates(grid, worded, keys)
    values = [f"coalesce(v{column}::DOUBLE, 0)" for column in numeric[-MAX_COMPARED:]]
    sums = ", ".join(f"sum(if(grid.line < c.line, {value}, 0))" for value in values)
    counts = ", ".join(f"count_if(grid.line < c.line AND {value} != 0)::INTEGER" for value in values)
    found = grid.all(
        f"""SELECT line, label, label_column, words, misfit, has_details, figures, sums, counts, row_count
        FROM candidates JOIN (SELECT line, [{", ".join(values)}] AS figures FROM grid) USING (line) JOIN (
            SELECT c.line, [{sums}] AS sums, [{counts}] AS counts, count(*) - 1 AS row_count
            FROM grid ASOF JOIN candidates c ON grid.line <= c.line GROUP BY c.line
        ) USING (line) ORDER BY line"""
    )
    groups = _group_names(grid, worded, {other_words(label) for label in {row[1] for row in found}} - {""})
    headers = {name.lower() for name in names}

    @cache
    def kind_of(label: str, column: str) -> LabelKind:
        rest = other_words(label)
        # A country called SA in another column does not make a total of "Total SA".
        columns = worded if ends_as_total(label) else [column]
        return label_kind(label, rest in headers or any((each, rest) in groups for each in columns))

    candidates = []
    for line, label, column, words, misfit, has_details, figures, *before in found:
        shape = (words, words < usual_words or bool(misfit), words < len(names) - len(numeric))
        own = Sums(figures, [int(figure != 0) for figure in figures], 1)
        candidates.append(
            Candidate(line, label, kind_of(label, column), *shape, misfit, has_details, own, Sums(*before))
        )
    return candidates


def _select_candidates(grid: Grid, worded: list[str], keys: list[str]) -> int:
    """Create the table `candidates`, and return the usual number of cells of text or dates in a row."""
    words = f"list_count([{', '.join(worded)}])" if worded else "0"
    usual, last = grid.one(f"SELECT mode({words}), max(line) FROM grid")
    strays = [
        f"CASE WHEN v{c} NOTNULL THEN NULL WHEN NOT regexp_full_match({c}, {quote_text(NOTHING)}) THEN {c} END"
        for c in keys
    ]
    misfit = f"coalesce({', '.join([*strays, quote_text('')])})"
    shapes = [f"{misfit} != ''", f"{words} < {usual}"]
    counts = grid.one(f"SELECT {', '.join(f'count_if({shape})' for shape in shapes)} FROM grid")
    odd = [shape for shape, count in zip(shapes, counts, strict=True) if 0 < count <= MAX_ODD]
    unlabelled = " OR ".join([f"line = {last}", f"({usual} > 0 AND {words} = 0)", *odd])
    cells = ", ".join(grid.columns)
    label = f"coalesce({_first_match(cells, UNMISTAKABLE)}, {_first_match(cells, LABEL)}, '')"
    grid.db.execute(
        f"""CREATE OR REPLACE TABLE candidates AS
        SELECT *, {label} AS label, 'c' || (list_position([{cells}], label) - 1) AS label_column, {words} AS words,
            {misfit} AS misfit
        FROM (FROM grid WHERE regexp_matches(concat_ws('|', {cells}), {quote_text(LABEL)}) OR {unlabelled})
        WHERE label != '' OR {unlabelled}"""
    )
    _mark_details(grid, worded, last)
    return int(usual)


def _first_match(cells: str, pattern: str) -> str:
    matches = f"length(x) <= {LONGEST_LABEL} AND regexp_matches(x, {quote_text(pattern)})"
    return f"list_filter([{cells}], lambda x: {matches})[1]"


def _mark_details(grid: Grid, worded: list[str], last: int) -> None:
    """Add the column has_details to `candidates`, and drop the rows whose label is a common value, as Total Care is."""
    no_detail = quote_text(f"{NOTHING}|{EVERYTHING}")
    details = [
        f"""(own.{c} IS DISTINCT FROM above.{c} AND own.{c} IS DISTINCT FROM below.{c} AND own.{c} != label
        AND NOT regexp_full_match(own.{c}, {no_detail}))"""
        for c in worded
    ]
    near = "FROM grid WHERE line IN (SELECT unnest([line - 1, line + 1]) FROM candidates)"
    grid.db.execute(
        f"""CREATE OR REPLACE TABLE candidates AS WITH near AS MATERIALIZED ({near})
        SELECT own.line, label, label_column, words, misfit, ({" OR ".join(["false", *details])}) IS TRUE AS has_details
        FROM candidates own LEFT JOIN near above ON above.line = own.line - 1
        LEFT JOIN near below ON below.line = own.line + 1
        QUALIFY count_if(has_details) OVER (PARTITION BY label) <= {MAX_ODD} OR NOT has_details OR label = ''
            OR own.line = {last} OR regexp_matches(label, {quote_text(UNMISTAKABLE)})"""
    )


def _group_names(grid: Grid, worded: list[str], wanted: set[str]) -> set[tuple[str, str]]:
    """Return the wanted texts that fill a cell somewhere, each with its column."""
    if not (wanted and worded):
        return set()
    listed = "SELECT unnest(string_split($1, chr(10)))"  # no cell of the grid holds a line feed
    queries = [f"SELECT DISTINCT '{c}', lower({c}) AS text FROM grid WHERE text IN ({listed})" for c in worded]
    return set(grid.db.execute(" UNION ALL ".join(queries), ["\n".join(wanted)]).fetchall())
