"""Finds the facts that give one figure, and how well its words fit each."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from core.checks.figures.answer.claims import Claim
from core.checks.figures.context import Context
from core.checks.figures.model import Reading, weigh
from core.checks.figures.readings.arithmetic import arithmetic_readings
from core.checks.figures.readings.copied import cells_with, prose_copies
from core.checks.figures.readings.operands import operands_for
from core.checks.figures.readings.prose_readings import prose_readings
from core.checks.figures.readings.table_readings import table_readings
from core.checks.figures.readings.unknown import unknown_figure
from core.checks.figures.results.facts import Fact, Worked
from core.checks.figures.results.prose import ProseNumber
from core.checks.figures.verdicts.explanations import Match, Weighed
from core.checks.figures.verdicts.label_fits import Chances, Fit, fit_of
from core.checks.figures.verdicts.siblings import sibling_readings

LIKELY = 0.15  # times a figure's margin: the probability from which its facts are more than a coincidence
GUESSED = 0.015  # the same, for a first guess
MAX_MATCHES = 5  # worked-out facts, of which the labels are tested


class FigureSearch:
    """What a figure may mean, given what the claims near it are known to state when the search is made."""

    def __init__(self, claim: Claim, context: Context) -> None:
        self.claim, self.context = claim, context
        self.neighbours = context.neighbours(claim)
        self.cells = cells_with(claim, context)
        self.copies = prose_copies(claim, context)
        self.views = context.views(claim, self.neighbours, [cell.measure.table for cell in self.cells])

    @cached_property
    def copy_readings(self) -> list[Reading]:
        """The cells or the numbers in prose that the figure equals, and their siblings."""
        if not self.cells and not (self.copies and all(each.is_whole_source_read for each in self.copies)):
            return []
        numbers = [each for each in self.context.prose if self.claim.spans(each.notation).exact]
        return [*self.siblings(self.cells), *self._in_prose(numbers)]

    @cached_property
    def copy_fit(self) -> Fit | None:
        return fit_of(self.copy_readings)

    def siblings(self, facts: Sequence[Fact]) -> list[Reading]:
        return sibling_readings(self.claim, facts, self.views, self.neighbours)

    def _in_prose(self, numbers: list[ProseNumber]) -> list[Reading]:
        numbers = [each for each in numbers if each in self.copies or not each.may_be_year]
        return prose_readings(self.claim, numbers, self.copies, self.context, self.neighbours)

    def readings(self) -> list[Reading]:
        """Return all that the figure may mean, among the values that are near it in size."""
        claim, neighbours = self.claim, self.neighbours
        found = [reading for view in self.views for reading in table_readings(claim, view, neighbours)]
        found += arithmetic_readings(claim, operands_for(claim, self.context, self.views, neighbours), neighbours)
        found += self._in_prose(
            [each for each in self.context.prose if claim.spans(each.notation).are_near(each.value)]
        )
        return [*found, unknown_figure(claim)]

    @cached_property
    def weighed(self) -> Weighed:
        return weigh(self.readings(), "figure")

    @cached_property
    def facts(self) -> Chances:
        """The facts that give the figure, likeliest first, each with its probability."""
        found: Chances = {}
        for chance, reading in self.weighed:
            if reading.fact and reading.agreement:
                found[reading.fact] = found.get(reading.fact, 0) + chance
        return found

    def has_support(self, least: float = LIKELY) -> bool:
        return sum(self.facts.values()) > least * min(1, self.claim.figure.margin)

    def matches(self) -> Iterator[Match]:
        """Yield the cell or the number that the figure equals, and the likeliest other facts that give it."""
        copy = self.copy_fit
        if copy:
            yield Match(copy.own, "a copy", self.facts.get(copy.own, 0), copy)
        covered = {fact for fact in copy.chances if fact.is_copy} if copy else set()
        others = [fact for fact in self.facts if fact not in covered]
        for fact in others[:MAX_MATCHES]:
            origin = "a table's value" if isinstance(fact, Fact) else "free arithmetic"
            yield Match(fact, origin, self.facts[fact], self._fit(fact))

    def _fit(self, fact: Fact | Worked) -> Fit | None:
        return fit_of(self.siblings([fact])) if isinstance(fact, Fact) else None

    def guess_copy(self) -> None:
        """Bind a copied figure to the likeliest of the cells that it equals."""
        if fit := self.copy_fit:
            self.claim.fact, self.claim.chances = fit.own, fit.chances

    def guess_worked_out(self) -> None:
        """Bind a figure to its likeliest fact even on weak support, so that it can explain others like it."""
        if self.has_support(GUESSED):
            self.claim.fact = fact = next(iter(self.facts))
            fit = self._fit(fact)
            self.claim.chances = fit.chances if fit else {}
