"""Sets aside rows that sum up other rows. A label alone is weak evidence, so the figures are checked too."""

import re
from dataclasses import dataclass
from operator import add, sub

from core.files.tables.grid import Grid, among, literal

# For both Python and DuckDB.
LABEL = (
    r"(?i)[合总總小共累] *[计計]|汇总|匯總|总和|总数|总额|平均"
    r"|\b((grand|sub|overall)[- ]?)?(totals?|totale|sum|summe|gesamt(summe)?|zwischensumme|totaal|average)\b|итого"
)
UNMISTAKABLE = re.compile(r"(?i)[合总總小]\s*[计計]|(grand|sub)[- ]?total")
DECORATION = re.compile(r"[(（][^()（）]*[)）]|[\W_]")
GENERAL = re.compile(
    r"(?i)(for|of|all).*|sales|revenues?|amount|costs?|expenses|income|general|(q\d|fy)?\d*|本?[页月年期]|值"
)
LONGEST_LABEL = 60
MOST_COMPARED = 40  # columns
ROUNDING = 1e-4
FEWEST_ADDENDS = 3  # fewer add up to the next row by chance

Figures = tuple[float, ...]


@dataclass(frozen=True)
class Suspect:
    line: int
    label: str
    words: int  # its cells that are no numbers
    before: str  # the words of the row above
    figures: Figures
    run: Figures  # sums of the ordinary rows since the suspect before it
    run_rows: int


def set_aside_totals(grid: Grid, numeric: list[str], names: list[str]) -> None:
    """`numeric` names the grid's columns whose numbers stand beside them, as vc0, vc1, …."""
    worded = [column for column in grid.columns if column not in numeric]
    words = f"list_count([{', '.join(worded)}])" if worded else "0"
    usual, last = grid.one(f"SELECT mode({words}), max(line) FROM grid")
    numeric = numeric[-MOST_COMPARED:]
    suspects = _suspects(grid, numeric, worded, words, usual, last)
    zero = (0.0,) * len(numeric)
    everything = zero
    for suspect in suspects:
        everything = _plus(everything, suspect.run)
    if suspects and not suspects[-1].label and suspects[-1].words:
        everything = _plus(everything, suspects[-1].figures)
    running, rows, marks = zero, 0, [(zero, 0)]
    totals, unequal, doubtful = [], [], []
    for suspect, following in zip(suspects, [*suspects[1:], None], strict=True):
        running, rows = _plus(running, suspect.run), rows + suspect.run_rows
        # What it might sum: the rows since a recent total, all rows so far, or, from above, the rows below.
        spans = [(tuple(map(sub, running, sums)), rows - count) for sums, count in (marks[0], *marks[-1:])]
        if suspect.label:
            spans += [(everything, FEWEST_ADDENDS), *([(following.run, following.run_rows)] if following else [])]
        verdict = _judge(suspect, spans, usual, suspect.line == last or not rows, names)
        if verdict in ("total", "unequal"):
            totals.append(suspect.line)
            marks.append((running, rows))
            unequal += [suspect.line] * (verdict == "unequal" and suspect.line == last)
        else:
            running, rows = _plus(running, suspect.figures), rows + 1
            doubtful += [suspect.line] * (verdict == "doubtful")
    if not rows:
        return
    grid.remark_on("maybe_total", among(doubtful))
    grid.remark_on("unequal_total", among(unequal))
    grid.set_aside("totals", among(totals))


def _plus(left: Figures, right: Figures) -> Figures:
    return tuple(map(add, left, right))


def _suspects(grid: Grid, numeric: list[str], worded: list[str], words: str, usual: int, last: int) -> list[Suspect]:
    """Rows with such a label, rows with figures alone, and the last row."""
    pattern = literal(LABEL)
    cells = ", ".join(grid.columns)
    labels = f"list_filter([{cells}], lambda x: length(x) <= {LONGEST_LABEL} AND regexp_matches(x, {pattern}))"
    grid.db.execute(
        f"""CREATE OR REPLACE TABLE suspects AS SELECT line, coalesce({labels}[1], '') AS label, {words} AS words
        FROM (FROM grid WHERE regexp_matches(concat_ws('|', {cells}), {pattern})
        OR line = {last} OR ({usual} > 0 AND {words} = 0)) WHERE label != '' OR words = 0 OR line = {last}"""
    )
    figures = ", ".join(f"coalesce(v{column}::DOUBLE, 0)" for column in numeric)
    sums = ", ".join(f"coalesce(sum(if(grid.line < s.line, v{c}::DOUBLE, 0)), 0)" for c in numeric)
    runs = f"""SELECT s.line, [{sums}] AS run, count(*) - 1 AS run_rows
        FROM grid ASOF JOIN suspects s ON grid.line <= s.line GROUP BY s.line"""
    before = f"concat_ws('|', {', '.join(f'above.{column}' for column in worded) or 'NULL'})"
    found = grid.all(
        f"""SELECT s.line, label, words, {before}, own, run, run_rows FROM suspects s JOIN ({runs}) USING (line)
        JOIN (SELECT line, [{figures}] AS own FROM grid) USING (line)
        LEFT JOIN grid above ON above.line = s.line - 1 ORDER BY s.line"""
    )
    return [Suspect(*row) for row in found]


def _judge(suspect: Suspect, spans: list[tuple[Figures, int]], usual: int, at_edge: bool, names: list[str]) -> str:
    figures = [(index, figure) for index, figure in enumerate(suspect.figures) if figure]
    equal, addends = max(
        (sum(abs(figure - sums[index]) <= ROUNDING * abs(figure) for index, figure in figures), rows)
        for sums, rows in spans
    )
    sparse = suspect.words < usual
    if not suspect.label:
        if equal and sparse and not suspect.words and addends > 1:
            return "total"
        if equal and equal == len(figures) and addends >= FEWEST_ADDENDS:
            return "total" if equal > 1 or sparse else "doubtful"
        return "doubtful" if at_edge and figures and usual > 1 and not suspect.words else "data"
    rest = re.sub(LABEL, "", suspect.label).strip(" :：-")
    bare = not DECORATION.sub("", rest)
    averages = re.search("(?i)average|平均", suspect.label)
    if bare and averages:
        means = (abs(figure - sums[index] / rows) for index, figure in figures for sums, rows in spans if rows > 1)
        return "total" if sparse or (usual <= 1 and any(error <= 0.5 for error in means)) else "data"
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
