"""Removes rows that sum up other rows. A label alone is weak evidence, so the figures are checked too."""

import re
from dataclasses import dataclass
from operator import add, sub

from core.files.queries.identifiers import quote_text
from core.files.tables.cell_kinds import NOTHING
from core.files.tables.grid import Grid, line_in

# For both Python and DuckDB.
AVERAGE = r"平均|均值|\b(average|avg|mean)\b"
LABEL = (
    rf"(?i)[合总總小共累] *[计計]|汇总|匯總|总和|总数|总额|{AVERAGE}"
    r"|\b((grand|sub|overall)[- ]?)?(totals?|totale|sum|summe|gesamt(summe)?|zwischensumme|totaal)\b|итого"
)
UNMISTAKABLE = re.compile(r"(?i)[合总總小]\s*[计計]|(grand|sub)[- ]?total")
DECORATION = re.compile(r"[(（][^()（）]*[)）]|[\W_]")
GENERAL = re.compile(
    r"(?i)(for|of|all).*|sales|revenues?|amount|costs?|expenses|income|general|(q\d|fy)?\d*|本?[页月年期]|值"
)
PERIOD = re.compile(r"(?i)[周週月季旬]|\b(week|wk|month|quarter|[wq]\d)")
LONGEST_LABEL = 60
MAX_ODD = 2000  # rows; any more, and that is how the data looks
MAX_NESTED = 32  # subtotals under one total
MAX_COMPARED = 40  # columns
ROUNDING = 1e-4
FEWEST_ADDENDS = 3  # fewer add up to the next row by chance

Figures = tuple[float, ...]
Span = tuple[Figures, int]  # the sums of some rows, and how many rows they are


@dataclass(frozen=True)
class Suspect:
    line: int
    label: str
    misfit: str  # text where a date or a serial number belongs
    words: int  # its cells that are no numbers
    before: str  # the words of the row above
    figures: Figures
    run: Figures  # sums of the ordinary rows since the suspect before it
    run_rows: int


def set_aside_totals(grid: Grid, numeric: list[str], dated: list[str], names: list[str]) -> None:
    """Remove total rows, and warn of doubtful ones. The columns in `numeric` and `dated` have values in vc0, vc1, …"""
    suspects, usual_words = _find_suspects(grid, numeric, dated)
    everything, below = _sums_below(suspects)
    running, rows = (0.0,) * len(everything), 0  # of the data rows so far
    marks = [(running, rows)]  # the same, at the start and at each total
    totals, unequal, doubled, doubtful = [], [], [], []
    total_on_top = False
    for suspect, (sums_below, rows_below) in zip(suspects, below, strict=True):
        running, rows = _plus(running, suspect.run), rows + suspect.run_rows
        is_last = suspect is suspects[-1]
        spans = _spans_above(running, rows, marks)
        if suspect.label:
            spans += [(everything, FEWEST_ADDENDS), (sums_below, rows_below)]
        verdict = _judge(suspect, spans, usual_words, is_last or not rows, names)
        if verdict in ("total", "unequal"):
            totals.append(suspect.line)
            total_on_top |= not rows
            marks.append((running, rows))
        else:
            running, rows = _plus(running, suspect.figures), rows + 1
        if verdict == "doubtful":
            doubtful.append(suspect.line)
            if not suspect.label:
                marks.append((running, rows))
        elif verdict == "unequal":
            if 0 in (rows, rows_below) and _is_multiple(everything, suspect.figures):
                doubled.append(suspect.line)
            elif is_last:
                unequal.append(suspect.line)
    if not rows:
        return
    if totals and not total_on_top:
        grid.remark_on("after_total", f"line > {totals[-1]} AND NOT {line_in(doubtful)}")
    grid.remark_on("maybe_total", line_in(doubtful))
    grid.remark_on("unequal_total", line_in(unequal))
    grid.remark_on("doubled_total", line_in(doubled))
    grid.set_aside("totals", line_in(totals))


def _spans_above(running: Figures, rows: int, marks: list[Span]) -> list[Span]:
    """Return all rows so far, and those since the last total. Right after a total, also those since earlier ones."""
    recent = marks[-MAX_NESTED:] if rows == marks[-1][1] else marks[-1:]
    return [(tuple(map(sub, running, sums)), rows - count) for sums, count in (marks[0], *recent)]


def _sums_below(suspects: list[Suspect]) -> tuple[Figures, list[Span]]:
    """Return the sums of all likely data rows, and for each suspect those below it, down to the next likely total."""
    everything = zero = (0.0,) * len(suspects[0].figures)
    below = [(zero, 0)]
    for suspect in reversed(suspects):
        sums, count = suspect.run, suspect.run_rows
        if suspect.words and not suspect.label:  # most likely data
            sums, count = _plus(sums, suspect.figures), count + 1
            below.append((_plus(sums, below[-1][0]), count + below[-1][1]))
        else:
            below.append((sums, count))
        everything = _plus(everything, sums)
    return everything, below[-2::-1]


def _is_multiple(sums: Figures, figures: Figures) -> bool:
    """Whether the rows add up to 2, 3 or 4 times the total, as in a pivot table with subtotals."""
    pairs = [(whole, figure) for whole, figure in zip(sums, figures, strict=True) if figure]
    return any(abs(whole / times - figure) <= ROUNDING * abs(figure) for whole, figure in pairs for times in (2, 3, 4))


def _plus(left: Figures, right: Figures) -> Figures:
    return tuple(map(add, left, right))


def _find_suspects(grid: Grid, numeric: list[str], dated: list[str]) -> tuple[list[Suspect], int]:
    """Return the rows that may be totals, and the usual number of text cells in a row.

    They are the last row, and those with a label such as Total, with figures alone or with an unusual shape.
    """
    worded = [column for column in grid.columns if column not in numeric]
    words = f"list_count([{', '.join(worded)}])" if worded else "0"
    usual, last = grid.one(f"SELECT mode({words}), max(line) FROM grid")
    keys = dated + [column for column in numeric[:1] if column == grid.columns[0]]
    numeric = numeric[-MAX_COMPARED:]
    strays = [
        f"CASE WHEN v{c} NOTNULL THEN NULL WHEN NOT regexp_full_match({c}, {quote_text(NOTHING)}) THEN {c} END"
        for c in keys
    ]
    misfit = f"coalesce({', '.join([*strays, quote_text('')])})"
    shapes = [f"{misfit} != ''", f"{words} < {usual}"]
    counts = grid.one(f"SELECT {', '.join(f'count_if({shape})' for shape in shapes)} FROM grid")
    odd = [shape for shape, count in zip(shapes, counts, strict=True) if 0 < count <= MAX_ODD]
    unlabelled = " OR ".join([f"line = {last}", f"({usual} > 0 AND {words} = 0)", *odd])
    pattern = quote_text(LABEL)
    cells = ", ".join(grid.columns)
    labels = f"list_filter([{cells}], lambda x: length(x) <= {LONGEST_LABEL} AND regexp_matches(x, {pattern}))"
    grid.db.execute(
        f"""CREATE OR REPLACE TABLE suspects AS SELECT line, coalesce({labels}[1], '') AS label, {words} AS words,
        {misfit} AS misfit FROM (FROM grid WHERE regexp_matches(concat_ws('|', {cells}), {pattern}) OR {unlabelled})
        WHERE label != '' OR {unlabelled}"""
    )
    figures = ", ".join(f"coalesce(v{column}::DOUBLE, 0)" for column in numeric)
    sums = ", ".join(f"coalesce(sum(if(grid.line < s.line, v{c}::DOUBLE, 0)), 0)" for c in numeric)
    runs = f"""SELECT s.line, [{sums}] AS run, count(*) - 1 AS run_rows
        FROM grid ASOF JOIN suspects s ON grid.line <= s.line GROUP BY s.line"""
    before = f"concat_ws('|', {', '.join(f'above.{column}' for column in worded) or 'NULL'})"
    found = grid.all(
        f"""SELECT s.line, label, misfit, words, {before}, own, run, run_rows FROM suspects s
        JOIN ({runs}) USING (line) JOIN (SELECT line, [{figures}] AS own FROM grid) USING (line)
        LEFT JOIN grid above ON above.line = s.line - 1 ORDER BY s.line"""
    )
    return [Suspect(*row) for row in found], usual


def _judge(suspect: Suspect, spans: list[tuple[Figures, int]], usual: int, at_edge: bool, names: list[str]) -> str:
    figures = [(index, figure) for index, figure in enumerate(suspect.figures) if figure]
    equal, addends = max(
        (sum(abs(figure - sums[index]) <= ROUNDING * abs(figure) for index, figure in figures), rows)
        for sums, rows in spans
    )
    sparse = suspect.words < usual or bool(suspect.misfit)
    if not suspect.label:
        if suspect.misfit and equal:
            sure = 2 * equal > len(figures) and (addends > 1 or PERIOD.search(suspect.misfit))
            return "total" if sure else "doubtful" if addends > 1 else "data"
        if equal and sparse and not suspect.words and addends > 1:
            return "total"
        if equal and equal == len(figures) and addends >= FEWEST_ADDENDS - sparse:
            # Small counts add up by chance, and a cell may be blank by chance too.
            telling = sparse and addends >= FEWEST_ADDENDS and abs(figures[0][1]) >= 10
            return "total" if equal > 1 or telling else "doubtful"
        return "doubtful" if at_edge and figures and usual > 1 and not suspect.words else "data"
    rest = re.sub(LABEL, "", suspect.label).strip(" :：-")
    bare = not DECORATION.sub("", rest)
    if re.search(AVERAGE, suspect.label, re.I) and not (equal and addends > 1):  # "Total / avg" may be a sum
        means = (abs(figure - sums[index] / rows) for index, figure in figures for sums, rows in spans if rows > 1)
        near = any(error <= 0.5 for error in means)
        if (bare and sparse) or (near and (sparse or (usual <= 1 and (bare or not suspect.run_rows)))):
            return "total"
        return "doubtful" if (near or bare) and at_edge else "data"
    if UNMISTAKABLE.search(suspect.label) and (bare or sparse) and suspect.words <= max(usual, 1):
        return "total" if equal or not figures else "unequal"
    if bare:
        if (equal and (addends > 1 or sparse or at_edge)) or (not figures and (sparse or usual <= 1)):
            return "total"
        return "unequal" if sparse or (at_edge and usual <= 1) else "doubtful" if at_edge or usual <= 1 else "data"
    # "East Total" and "Total sales" sum something up, and "Total Energies" is a company.
    known = rest in suspect.before.split("|") or GENERAL.fullmatch(rest) or rest.lower() in map(str.lower, names)
    if equal and (known or sparse or (suspect.label.startswith(rest) and addends > 1)):
        return "total"
    if known and sparse:
        return "unequal"
    return "doubtful" if (equal and addends >= FEWEST_ADDENDS) or UNMISTAKABLE.search(suspect.label) else "data"
