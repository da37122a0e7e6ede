"""Decides whether a figure is right, wrong, or beyond telling.

A figure has a wrong label if its words make a sibling of its fact far likelier than the fact itself.

Among enough sums and ratios, one will match any figure. So a worked-out figure is right only if the readings that give
it are likelier than a slip that would give it. The more digits it has, the less likely such a slip is.
"""

from collections.abc import Sequence
from functools import cached_property
from math import isclose

from core.checks.figures.answer.claims import Claim
from core.checks.figures.context import Context
from core.checks.figures.model import Reading, weigh
from core.checks.figures.readings.arithmetic import arithmetic_readings
from core.checks.figures.readings.copied import cells_with, prose_backer, prose_copies
from core.checks.figures.readings.operands import operands_for
from core.checks.figures.readings.prose_readings import prose_readings
from core.checks.figures.readings.table_readings import table_readings
from core.checks.figures.results.facts import Fact, Worked
from core.checks.figures.results.texts import Source
from core.checks.figures.verdicts.excuses import is_in_a_name, is_limit, may_be_no_claim, may_be_wording
from core.checks.figures.verdicts.invented_labels import is_under_invented_label
from core.checks.figures.verdicts.mix_ups import GOOD_FIT, Fit, chances_of, fit_of, names_two_rows
from core.checks.figures.verdicts.siblings import sibling_readings
from core.checks.figures.verdicts.verdict import NO_SOURCE, Verdict

# Higher values of these four catch more, and doubt more right answers.
MIX_UP = 0.022  # a fact that is less likely than this, as a part of its likeliest sibling, has a wrong label
CLEAR_MIX_UP = 0.003  # the same, for a figure that may be no claim
SLIP = 0.15  # how much a slip is presumed
COINCIDENCE = 0.05  # the probability that arithmetic needs, to explain a figure that also has a wrong label

MARGIN = 10  # the factor by which the other figures of an answer may change the verdict on one
EXPECTED = 0.8  # from this probability, a value that the words call for rules out a figure that may be no claim
MAX_MATCHES = 5  # facts that give a figure, of which the labels are tested

Weighed = list[tuple[float, Reading]]  # readings with their probabilities, likeliest first


class FigureJudge:
    """Judges one figure, given what the claims near it are known to state."""

    def __init__(self, claim: Claim, context: Context) -> None:
        self.claim, self.context = claim, context
        self.neighbours = context.neighbours(claim)
        self.cells = cells_with(claim, context)
        self.views = context.views(claim, self.neighbours, [cell.measure.table for cell in self.cells])
        self.slip = SLIP * min(1, claim.figure.margin)

    @cached_property
    def copy_readings(self) -> list[Reading]:
        """The cells or the numbers in prose that the figure equals, and their siblings."""
        claim, context = self.claim, self.context
        copies = prose_copies(claim, context)
        if not self.cells and not (copies and all(each.is_whole_source_read for each in copies)):
            return []
        numbers = [each for each in context.prose if claim.spans(each.notation).exact]
        return [*self.siblings(self.cells), *prose_readings(claim, numbers, context, self.neighbours)]

    def siblings(self, facts: Sequence[Fact]) -> list[Reading]:
        return sibling_readings(self.claim, facts, self.views, self.neighbours)

    def readings(self) -> list[Reading]:
        """Return all that the figure may mean, among the values that are near it in size."""
        claim, neighbours = self.claim, self.neighbours
        found = [reading for view in self.views for reading in table_readings(claim, view, neighbours)]
        found += arithmetic_readings(claim, operands_for(claim, self.context, self.views, neighbours), neighbours)
        near = [each for each in self.context.prose if claim.spans(each.notation).are_near(each.value)]
        found += prose_readings(claim, near, self.context, neighbours)
        return [*found, _unknown_reading(claim)]

    def guess_copy(self) -> None:
        """Bind a copied figure to the likeliest of the cells that it equals."""
        self.claim.chances = chances_of(self.copy_readings)
        matches = [each.fact for each in self.copy_readings if each.fact and each.agreement]
        if matches:
            self.claim.fact = max(matches, key=self.claim.chances.__getitem__)

    def guess_worked_out(self) -> None:
        """Bind a figure to its likeliest fact even on weak support, so that it can explain others like it."""
        matches = _matches(weigh(self.readings(), "figure"))
        if sum(chance for chance, _ in matches) > self.slip / MARGIN:
            _, fact = matches[0]
            self.claim.fact = fact
            if isinstance(fact, Fact):
                self.claim.chances = chances_of(self.siblings([fact]))

    def judge_copy(self) -> Verdict:
        """Judge a figure that equals a cell or a number in prose."""
        claim = self.claim
        fit = fit_of(claim, self.copy_readings, self.context.neighbours(claim))
        if not fit:
            return Verdict(claim.fact)
        if fit.odds >= MIX_UP:
            return Verdict(None, "label", fit.own.name) if self._is_misnamed(fit.own) else Verdict(fit.own)
        backer = prose_backer(claim, self.context)
        if self.cells and backer and _is_independent(backer):
            return Verdict(Worked(claim.figure.size, backer.label))
        return self.judge_worked_out(fit)

    def judge_worked_out(self, mix_up: Fit | None = None) -> Verdict:
        """`mix_up` is given for a figure that is a copy of something other than its words call for."""
        weighed = weigh(self.readings(), "figure")
        chances = {each.fact: chance for chance, each in reversed(weighed)}
        support = 0.0
        doubt = self.slip + COINCIDENCE if mix_up else self.slip
        fitting: list[Fact | Worked] = []
        for chance, fact in _matches(weighed)[:MAX_MATCHES]:
            others = [mix_up.own] if mix_up else [cell for cell in self.cells if cell != fact]
            if any(_restates(fact, other) for other in others):
                continue
            if misfit := self._misfit(fact):
                doubt += COINCIDENCE * max(chance, chances.get(misfit.meant, 0))
                if not (mix_up or fitting) and _is_plain(misfit):
                    mix_up = misfit
            else:
                support += chance
                fitting.append(fact)
            if support > doubt * MARGIN:
                break
        if support > doubt:
            return Verdict(fitting[0])
        if not mix_up and (cell := self._well_named_cell()):
            return Verdict(cell)
        return self._unexplained(mix_up, self._is_other_expected(weighed))

    def _well_named_cell(self) -> Fact | Worked | None:
        """Return a cell that the figure equals in too few digits to be a copy, if its words fit that cell well."""
        fit = fit_of(self.claim, self.copy_readings, self.neighbours) if self.cells else None
        return fit.own if fit and fit.odds >= GOOD_FIT else None

    def _is_other_expected(self, weighed: Weighed) -> bool:
        """Whether the words clearly call for one cell or one change."""
        chance, likeliest = weighed[0]
        is_pronoun = self.claim.token.text == "one"
        if is_pronoun or not isinstance(likeliest.fact, Fact):
            return False
        return chance > EXPECTED and (likeliest.fact.is_cell or self.claim.is_beside_direction)

    def _misfit(self, fact: Fact | Worked) -> Fit | None:
        """Return the fit of a fact that gives the figure, if the words call for a sibling instead."""
        if not isinstance(fact, Fact):
            return None
        fit = fit_of(self.claim, self.siblings([fact]), self.neighbours)
        return fit if fit and fit.odds < MIX_UP else None

    def _is_misnamed(self, fact: Fact | Worked) -> bool:
        if not isinstance(fact, Fact):
            return False
        return is_under_invented_label(self.claim, fact, self.context) or names_two_rows(self.claim, fact)

    def _unexplained(self, mix_up: Fit | None, is_other_expected: bool) -> Verdict:
        """Judge a figure that no likely reading gives. It is wrong unless there is an excuse for it."""
        claim = self.claim
        if is_in_a_name(claim, self.context):
            return Verdict()
        if mix_up and _is_clear(claim, mix_up):
            return _wrong_label(mix_up)
        if may_be_no_claim(claim, self.context) and (is_limit(claim) or not is_other_expected):
            return Verdict()
        backer = next(self.context.texts.backers(claim.figure), None)
        has_cells = bool(self.cells) or mix_up is not None
        if backer and may_be_wording(claim, has_cells):
            return Verdict(Worked(claim.figure.size, backer.label))
        return _wrong_label(mix_up) if mix_up else Verdict(None, NO_SOURCE)


def _is_clear(claim: Claim, mix_up: Fit) -> bool:
    """Whether a mix-up is so likely, and its figure so plainly stated, that no excuse applies."""
    is_statement = claim.token.text[0].isdigit() and not (claim.figure.is_bound or claim.is_advice)
    return is_statement and mix_up.odds < CLEAR_MIX_UP


def _wrong_label(mix_up: Fit) -> Verdict:
    return Verdict(None, "label", f"{mix_up.own.name}; {mix_up.meant.name}")


def _unknown_reading(claim: Claim) -> Reading:
    """Return the reading that a figure is about something that the results do not show."""
    if claim.is_advice:
        setting = "advice"
    elif claim.figure.is_bound:
        setting = "a bound"
    else:
        setting = "a statement"
    roundness = "round" if claim.figure.is_round else "exact"
    layout = "in a list or table" if claim.sentence.block else "in prose"
    features = (
        f"unknown {claim.form}",
        f"unknown {roundness} in {setting}",
        f"unknown, {layout}",
        *(f"unknown, with {cue}" for cue in claim.cues),
    )
    return Reading(features, min(1, claim.figure.margin) / 2, None)


def _matches(weighed: Weighed) -> list[tuple[float, Fact | Worked]]:
    """Return the facts that give the figure, each with its probability."""
    return [(chance, each.fact) for chance, each in weighed if each.fact and each.agreement]


def _is_plain(fit: Fit) -> bool:
    """Whether a worked-out figure is plainly another row's, and no coincidence or wrong way to divide."""
    own, meant = fit.own, fit.meant
    if not (isinstance(own, Fact) and isinstance(meant, Fact)):
        return False
    is_simple = all(len(rows) <= 1 or rows == own.measure.table.everything for rows in (own.rows, own.baseline))
    return is_simple and own.rows != meant.baseline


def _restates(fact: Fact | Worked, cell: Fact | Worked) -> bool:
    """Whether a fact has a cell's value only because it holds that cell, as a total less the other rows does."""
    if not isinstance(cell, Fact):
        return not fact.operation or cell.value in fact.operands
    if not isinstance(fact, Fact):
        total = cell.measure.value(cell.measure.table.everything)
        is_rest = fact.operation == "difference" and total in fact.operands and isclose(fact.value, cell.value)
        return is_rest or cell.value in fact.operands
    is_inside = cell.rows <= fact.rows | fact.baseline and cell.measure.columns[0] in fact.measure.columns
    return is_inside and isclose(abs(fact.value), abs(cell.value))


def _is_independent(source: Source) -> bool:
    """An earlier turn, a file's preview and a report's text have a table's rows, so they excuse no wrong label."""
    return source.label == "request" or (source.is_result and not source.queries)
