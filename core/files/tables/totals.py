"""Leaves out the rows that sum up other rows, and marks those that may.

A row is left out only if it says that it is a total, or holds nothing but sums of the rows above it. Any other row that
looks like a total is counted, with a warning. The user can reverse either decision (see core/files/row_choices.py).
"""

import re
from typing import Literal, NamedTuple

from core.domain.files import RowChoice
from core.files.tables.grid import Grid, line_in
from core.files.tables.notes import shorten
from core.files.tables.running_sums import Match, RunningSums, Sums, best_match, is_average, is_close
from core.files.tables.total_candidates import Candidate, find_candidates
from core.files.tables.total_labels import AVERAGE

MAX_CHOICES = 5  # for a table's totals, and for its doubtful rows; the last one stands for all that remain
LISTED_LINES = 5

Verdict = Literal["total", "only sums", "doubtful", "data"]


class Judged(NamedTuple):
    row: Candidate
    verdict: Verdict
    adds_up: bool
    is_at_edge: bool  # no row of data is above it, or none below


def set_aside_totals(grid: Grid, numeric: list[str], dated: list[str], names: list[str]) -> None:
    """Remove total rows, and warn of doubtful ones. The columns in `numeric` and `dated` have values in vc0, vc1, …"""
    candidates = find_candidates(grid, numeric, dated, names)
    everything, below = _sums_below(candidates)
    judged = _judge_all(candidates, everything, below)
    are_left_out = ("total", "only sums") if _unlabelled_sums_are_totals(judged) else ("total",)
    totals = [each for each in judged if each.verdict in are_left_out]
    doubtful = [each.row.line for each in judged if each.verdict not in (*are_left_out, "data")]
    if len(totals) == sum(row.before.rows + 1 for row in candidates):  # they have nothing to sum up
        return
    _remark_on_totals(grid, totals, doubtful, everything)
    lines = [each.row.line for each in totals]
    if lines or doubtful:
        _save_choices(grid, candidates, lines, doubtful)
        grid.db.execute(f"DELETE FROM grid WHERE {line_in(lines)}")


def _labelled(row: Candidate, match: Match, is_at_edge: bool) -> Verdict:
    """Judge a row that has a word for a total."""
    if _says_it_is_a_total(row, match, is_at_edge):
        return "total"
    if match.addends > 1 or (row.is_sparse and row.words <= 1):
        return "doubtful"
    if row.kind == "partial":
        return "data"
    if row.has_details:
        return "doubtful" if row.is_sparse or is_at_edge else "data"
    return "doubtful" if row.kind == "bare" or row.is_sparse or match.addends else "data"


def _says_it_is_a_total(row: Candidate, match: Match, is_at_edge: bool) -> bool:
    """Whether the label can mean nothing else. "Total" is also a name, so the rest of the row must bear it out."""
    if row.kind == "unmistakable" or row.label == row.misfit:
        return True
    if row.kind == "partial" or row.has_details:
        return False
    if row.kind == "bare" and row.words <= 1 and (row.is_sparse or is_at_edge):
        return True
    return match.addends > 1 or (match.addends == 1 and row.has_blanks)


def _average(row: Candidate, is_mean: bool, is_at_edge: bool) -> Verdict:
    """Judge a row that has a word for an average, which is also a common rating."""
    if row.kind == "partial" or row.has_details:
        return "doubtful" if is_mean and row.is_sparse else "data"
    if row.kind == "bare" and row.is_sparse and row.words <= 1:
        return "total"
    if is_mean and (row.is_sparse or (is_at_edge and row.words == 1)):
        return "total"
    return "doubtful" if is_mean or (is_at_edge and row.kind == "bare") else "data"


def _unlabelled(row: Candidate, match: Match, is_at_edge: bool) -> Verdict:
    """Judge a row by its figures. With any text or date of its own it is never left out, whatever they add up to."""
    if _has_only_figures(row):
        if match.share == 1 and match.addends > 1:
            return "only sums"
        return "doubtful" if match.addends or is_at_edge else "data"
    if row.misfit and match.addends:
        return "doubtful"
    fewest_addends = 2 if row.is_sparse else 3  # fewer add up to the next row by chance
    return "doubtful" if match.share == 1 and match.addends >= fewest_addends else "data"


def _has_only_figures(row: Candidate) -> bool:
    """Whether the row has figures and nothing else, in a table whose rows have more."""
    return row.is_sparse and not (row.words or row.misfit or row.label) and any(row.own.figures)


def _unlabelled_sums_are_totals(judged: list[Judged]) -> bool:
    """Whether the table ends with a total, and all its rows of figures alone are sums. Otherwise they may be data."""
    are_all_sums = all(each.verdict == "only sums" for each in judged if _has_only_figures(each.row))
    return are_all_sums and judged[-1].verdict in ("total", "only sums")


def _judge_all(candidates: list[Candidate], everything: Sums, below: list[Sums]) -> list[Judged]:
    # A doubtful row may be data or a subtotal, so the sums are kept both ways.
    counted, certain = RunningSums(len(everything.figures)), RunningSums(len(everything.figures))
    last_data = max((row.line for row in candidates if row.before.rows or _is_likely_data(row)), default=0)
    judged = []
    for row, sums_below in zip(candidates, below, strict=True):
        counted.add(row.before)
        certain.add(row.before)
        spans = [*counted.spans(), *certain.spans()]
        if row.label:
            spans += [everything, sums_below]
        judged.append(_judge(row, spans, is_at_edge=not counted.sums.rows or row.line >= last_data))
        verdict = judged[-1].verdict
        for running, is_data in ((counted, verdict in ("data", "doubtful")), (certain, verdict == "data")):
            if is_data:
                running.add(row.own)
            else:
                running.mark_total()
    return judged


def _judge(row: Candidate, spans: list[Sums], is_at_edge: bool) -> Judged:
    match = best_match(row.own, spans)
    if not row.label:
        return Judged(row, _unlabelled(row, match, is_at_edge), match.addends > 0, is_at_edge)
    if re.search(AVERAGE, row.label, re.IGNORECASE) and not (match.addends > 1 and row.is_sparse):  # "Total / avg"
        return Judged(row, _average(row, is_average(row.own, spans), is_at_edge), True, is_at_edge)
    return Judged(row, _labelled(row, match, is_at_edge), match.addends > 0, is_at_edge)


def _is_likely_data(row: Candidate) -> bool:
    return row.words > 0 and (row.kind == "none" or (row.kind == "partial" and not row.is_sparse))


def _sums_below(candidates: list[Candidate]) -> tuple[Sums, list[Sums]]:
    """Return the sums of all likely data rows, and for each candidate those below it, down to the next likely total."""
    everything = group = Sums.zero(len(candidates[0].own.figures))
    below = []
    for row in reversed(candidates):
        below.append(group)
        if _is_likely_data(row):
            sums = row.before.plus(row.own)
            group = group.plus(sums)
        else:
            group = sums = row.before
        everything = everything.plus(sums)
    return everything, below[::-1]


def _remark_on_totals(grid: Grid, totals: list[Judged], doubtful: list[int], everything: Sums) -> None:
    """Warn of a grand total that differs from its rows, and of rows after the last total."""
    for row, _, adds_up, is_at_edge in totals:
        if is_at_edge and not adds_up and any(row.own.figures):
            key = "doubled_total" if _is_multiple(everything, row.own) else "unequal_total"
            grid.remark_on(key, f"line = {row.line}")
            break
    if totals and not any(each.is_at_edge for each in totals):
        grid.remark_on("after_total", f"line > {totals[-1].row.line} AND NOT {line_in(doubtful)}")


def _is_multiple(sums: Sums, total: Sums) -> bool:
    """Whether the rows add up to 2, 3 or 4 times the total, as in a pivot table with subtotals."""
    pairs = [(whole, figure) for whole, figure in zip(sums.figures, total.figures, strict=True) if figure]
    return any(is_close(figure, whole / times) for whole, figure in pairs for times in (2, 3, 4))


def _save_choices(grid: Grid, candidates: list[Candidate], totals: list[int], doubtful: list[int]) -> None:
    """Describe the user's choices in the notes, and copy their rows to the table `choices`.

    A row's `place` is its number among the rows that stay. For a total it is that of the next row that stays.
    """
    places, staying, left_out = {}, 0, set(totals)
    for row in candidates:
        places[row.line] = staying + row.before.rows + 1
        staying += row.before.rows + (row.line not in left_out)
    choices: list[RowChoice] = []
    entries = []
    for lines, is_doubtful in ((totals, False), (doubtful, True)):
        groups = [[line] for line in lines[: MAX_CHOICES - 1]] + [lines[MAX_CHOICES - 1 :]]
        for group in filter(None, groups):
            entries += [[line, len(choices), places[line], int(is_doubtful)] for line in group]
            example = shorten(" | ".join(grid.rows(f"line = {group[0]}")[0].texts))
            choices.append(RowChoice(tuple(group[:LISTED_LINES]), len(group), example, is_doubtful, is_doubtful))
    grid.notes.choices = tuple(choices)
    grid.db.execute(
        f"""CREATE OR REPLACE TABLE choices AS
        SELECT grid.*, {{'line': line, 'choice': e[2], 'place': e[3], 'is_doubtful': e[4] = 1}} AS choice
        FROM grid JOIN (SELECT unnest('{entries}'::INTEGER[][]) AS e) ON line = e[1]"""
    )
