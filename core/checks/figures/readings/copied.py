"""Finds the cells and the numbers in prose that a figure equals, whatever its words."""

from math import ceil, floor

from core.checks.figures.answer.claims import Claim
from core.checks.figures.context import Context
from core.checks.figures.results.facts import Fact, Worked
from core.checks.figures.results.prose import ProseNumber
from core.checks.figures.results.texts import Source

MAX_CELLS = 20  # of one column, or numbers in prose, that have a figure's value
MAX_LUCK = 0.2  # roughly, the chance that some row equals a figure by accident


def copied_from(claim: Claim, context: Context) -> Fact | Worked | None:
    """Return the cell or the prose that a figure equals by more than chance, whatever its label."""
    cells = [cell for cell in cells_with(claim, context) if _is_more_than_chance(claim, cell)]
    if cells:
        return max(cells, key=lambda cell: is_in_named_row(claim, cell))
    figure, copies = claim.figure, prose_copies(claim, context)
    if figure.is_doubtful:  # a small count also needs the number's unit
        copies = [each for each in copies if figure.unit and each.unit == figure.unit and each.value == figure.value]
    if copies:
        return copies[-1].fact
    backer = None if figure.is_doubtful else prose_backer(claim, context)
    return Worked(figure.size, backer.label) if backer else None


def _is_more_than_chance(claim: Claim, cell: Fact) -> bool:
    figure, rows = claim.figure, len(cell.measure.table.everything)
    if figure.is_multiple or (figure.is_percent and not cell.measure.is_percent and figure.value % 1 == 0):
        return False
    if "rank" in claim.cues and cell.measure.is_extreme(cell.value):
        return True
    return rows == 1 or (figure.is_precise and rows * figure.margin < MAX_LUCK) or is_in_named_row(claim, cell)


def is_in_named_row(claim: Claim, cell: Fact) -> bool:
    """Whether the closest label that the claim names is the cell's."""
    mentions = claim.row_mentions(cell.measure.table)
    return bool(mentions) and mentions[0].covers(cell.rows)


def prose_backer(claim: Claim, context: Context) -> Source | None:
    """Return a source whose text has the figure. A source with tables counts only if it has queries."""
    backers = context.texts.backers(claim.figure)
    return next((each for each in backers if each.label not in context.with_tables or each.queries), None)


def cells_with(claim: Claim, context: Context) -> list[Fact]:
    """Return the cells that may be written as the figure."""
    found = []
    for measure in context.column_measures:
        rows = measure.rows_within(claim.spans(measure.notation).exact)[:MAX_CELLS]
        found += [Fact(measure.value(each) or 0, measure, each) for each in rows]
    return found


def prose_copies(claim: Claim, context: Context) -> list[ProseNumber]:
    """Return the numbers in prose that the figure equals or, if there are none, those that it rounds."""
    near = [each for each in context.prose if claim.spans(each.notation).hold(each.value)][:MAX_CELLS]
    backed = [each for each in near if context.texts.is_backed_by(claim.figure, each.source)]
    equal = [each for each in backed if claim.spans(each.notation).equal(each.value)]
    rounded = [each for each in backed if each.is_calculated or claim.figure.is_precise]
    return equal or rounded or [each for each in context.prose if _is_whole_count(claim, each)]


def _is_whole_count(claim: Claim, number: ProseNumber) -> bool:
    """Whether a figure rounds a division up or down, as 155.2 pallets are rounded to 156."""
    figure = claim.figure
    is_count = "." not in claim.token.text and figure.unit not in ("money", "ratio")
    is_division = number.is_calculated and "/" in number.source.arguments
    return is_count and is_division and figure.size in (floor(number.value), ceil(number.value))


def has_wrong_scale(claim: Claim, context: Context) -> bool:
    """Whether a figure is ten times a cell or a number in prose, or a tenth of one."""
    for factor in (10, 0.1):
        if any(claim.spans(each.notation).hold(each.value * factor) for each in context.prose):
            return True
        for measure in context.column_measures:
            scaled = [(low / factor, high / factor) for low, high in claim.spans(measure.notation).exact]
            if measure.rows_within(scaled):
                return True
    return False
