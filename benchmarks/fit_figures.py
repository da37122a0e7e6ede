"""Fit the figure check's weights: python -m benchmarks.fit_figures [FILE...] [--rounds N] [--fresh]

Only the right answers are used, and nobody marks which cell a figure comes from: the weights are those that make the
answers' own figures, ranks and directions likeliest. Each round reads the answers with the weights so far, and then
improves them. The result replaces core/checks/figures/weights.toml. Never fit on a held-out file.
"""

import argparse
import json
import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain
from multiprocessing import Pool
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmarks.figures import TUNING_SETS, Case, read_cases, run_with
from core.checks.figures import model
from core.checks.figures.check import judge
from core.checks.figures.context import Context
from core.checks.figures.results.facts import Fact
from core.checks.figures.verdicts.figure_verdicts import FigureJudge
from core.checks.figures.verdicts.mix_ups import with_repetitions
from core.checks.figures.verdicts.word_verdicts import is_statement, word_readings
from core.checks.run_checks import sources_of

WEIGHTS = Path(model.__file__).with_name("weights.toml")
HEADER = (
    "# The weights of the figure check's features: see model.py. `python -m benchmarks.fit_figures` writes this file.\n"
)
# How many readings of a claim are kept, roughly: likely ones, any ones, and ones that make it true.
SAMPLE_LIKELY, SAMPLE_ANY, SAMPLE_AGREEING = 25, 4, 8
MIN_CLAIMS = 16  # that a feature must occur in
BORROWED = 0.7  # the part of a weight for figures that is the prior for ranks, directions and bounds
DROPOUT = 0.15  # the chance that a step hides a feature from a claim, so that no one feature decides
PENALTY = 0.6  # on the square of each weight's distance from its prior
MIN_WEIGHT = 0.15  # a smaller one is not saved
STEPS, STEP_SIZE = 120, 0.15
MEAN_DECAY, SQUARE_DECAY, EPSILON = 0.8, 0.99, 1e-6  # of Adam
MIN_LIKELIHOOD = 1e-12  # of a claim that no reading makes true
CASES_PER_TASK = 20

Vector = NDArray[np.float64]


class Example(NamedTuple):
    """A sample of one claim's readings."""

    readings: list[model.Reading]  # without their facts, which are slow to send between processes
    counts: list[float]  # how many readings each stands for


def sampled(readings: list[model.Reading], kind: str) -> Example:
    """Keep the likely readings and a few of the others, so that fitting takes seconds."""
    roots = [chance**0.5 for chance in model.probabilities(readings, kind)]
    total = sum(roots)
    agreeing = sum(root for root, each in zip(roots, readings, strict=True) if each.agreement)
    example = Example([], [])
    for root, reading in zip(roots, readings, strict=True):
        chance = SAMPLE_LIKELY * root / total + SAMPLE_ANY / len(roots)
        if reading.agreement:
            chance += SAMPLE_AGREEING * root / agreeing
        if not reading.fact or random.random() < chance:
            example.readings.append(reading._replace(fact=None))
            example.counts.append(1 / min(1, chance) if reading.fact else 1)
    return example


def examples_of(case: Case) -> Iterator[tuple[str, Example]]:
    """Yield an example for each claim of an answer, with the kind of weights that it teaches."""
    context = Context(case["answer"], list(sources_of(run_with(case["request"], case["results"]))))
    judge(context)
    for claim in context.claims:
        if claim.kind == "figure":
            yield from figure_examples(FigureJudge(claim, context))
        elif is_statement(claim):
            yield claim.kind, sampled(without_agreement(word_readings(claim, context)), claim.kind)


def figure_examples(judge: FigureJudge) -> Iterator[tuple[str, Example]]:
    fact = judge.claim.fact
    is_from_prose = fact and not isinstance(fact, Fact) and not fact.operation
    readings = judge.readings()
    if not is_from_prose or any(each.fact == fact for each in readings):
        yield "figure", sampled(readings, "figure")
    is_copy = is_from_prose or isinstance(fact, Fact) or (not fact and judge.claim.figure.is_precise)
    if is_copy:
        yield from label_examples(judge)


def label_examples(judge: FigureJudge) -> Iterator[tuple[str, Example]]:
    """Yield the choice among a figure's labels, if there is one."""
    fact = judge.claim.fact
    siblings = judge.siblings([fact]) if isinstance(fact, Fact) and not fact.is_cell else judge.copy_readings
    if len(siblings) > 1 and any(each.agreement for each in siblings):
        yield "label", sampled(without_agreement(with_repetitions(judge.claim, siblings, judge.neighbours)), "label")


def without_agreement(readings: list[model.Reading]) -> list[model.Reading]:
    """Leave out the features that are marked with AGREES."""
    return [
        each._replace(features=tuple(name for name in each.features if model.AGREES not in name)) for each in readings
    ]


def listed_examples(case: Case) -> list[tuple[str, Example]]:
    """Return a case's examples, which are the same in whichever process they are sampled."""
    random.seed(case["answer"])
    return list(examples_of(case))


class Likelihood:
    """How likely some weights make the claims. A row is a reading, and a column is one of the named features."""

    def __init__(self, examples: list[Example], names: list[str]) -> None:
        numbers = {name: number for number, name in enumerate(names)}
        readings = [reading for each in examples for reading in each.readings]
        cells = [(row, numbers[name]) for row, each in enumerate(readings) for name in each.features if name in numbers]
        self.rows, self.columns = np.array(cells).T
        self.claims = np.repeat(np.arange(len(examples)), [len(each.readings) for each in examples])  # of each row
        self.counts = np.concatenate([each.counts for each in examples])
        self.agreement = np.array([each.agreement for each in readings], float)
        # A number for each pair of a claim and a feature, which is hidden from all of the claim's readings or none.
        _, self.pairs = np.unique(self.claims[self.rows] * len(names) + self.columns, return_inverse=True)
        self.random = np.random.default_rng(0)

    def at(self, weights: Vector) -> tuple[float, Vector]:
        """Return the mean negative log-likelihood of a claim, and the gradient of the whole log-likelihood.

        Each call hides some features at random: see DROPOUT.
        """
        is_kept = self.random.random(self.pairs.max() + 1) >= DROPOUT
        values = is_kept[self.pairs] / (1 - DROPOUT)
        scores = np.bincount(self.rows, values * weights[self.columns], len(self.claims))
        chances = self.counts * np.exp(scores)
        chances /= np.bincount(self.claims, chances)[self.claims]
        support = np.bincount(self.claims, chances * self.agreement) + MIN_LIKELIHOOD
        by_reading = chances * (self.agreement / support[self.claims] - 1)
        gradient = np.bincount(self.columns, values * by_reading[self.rows], len(weights))
        return -np.log(support).mean(), gradient.astype(float)


def common_features(examples: list[Example]) -> list[str]:
    claims: Counter[str] = Counter()
    for example in examples:
        claims.update({name for reading in example.readings for name in reading.features})
    return sorted(name for name, count in claims.items() if count >= MIN_CLAIMS)


def fitted(examples: list[Example], start: dict[str, float], prior: dict[str, float]) -> dict[str, float]:
    """Maximise the penalised log-likelihood of the claims, by Adam."""
    names = common_features(examples)
    if not names:
        return start
    likelihood = Likelihood(examples, names)
    weights = np.array([start.get(name, 0.0) for name in names])
    centre = np.array([prior.get(name, 0.0) for name in names])
    mean, square = np.zeros(len(names)), np.zeros(len(names))
    for step in range(1, STEPS + 1):
        loss, gradient = likelihood.at(weights)
        gradient -= 2 * PENALTY * (weights - centre)
        mean = MEAN_DECAY * mean + (1 - MEAN_DECAY) * gradient
        square = SQUARE_DECAY * square + (1 - SQUARE_DECAY) * gradient**2
        spread = np.sqrt(square / (1 - SQUARE_DECAY**step)) + EPSILON
        weights += STEP_SIZE * (1 - step / STEPS) * mean / spread
    print(f"  {len(examples)} claims, {loss:.3f} nats each")
    named = zip(names, weights.tolist(), strict=True)
    return {name: round(weight, 1) for name, weight in named if abs(weight) >= MIN_WEIGHT}


def refitted(cases: list[Case]) -> dict[str, dict[str, float]]:
    """Read the answers with the saved weights, and return better ones."""
    examples = defaultdict(list)
    with Pool() as pool:
        for kind, example in chain.from_iterable(pool.imap(listed_examples, cases, CASES_PER_TASK)):
            examples[kind].append(example)
    weights = {kind: fitted(examples[kind], dict(model.weights()[kind]), {}) for kind in ("figure", "label")}
    # There are fewer of the other claims, so they borrow what figures teach about labels and columns.
    prior = {name: BORROWED * weight for name, weight in weights["figure"].items()}
    for kind in ("rank", "direction", "bound"):
        weights[kind] = fitted(examples[kind], dict(model.weights()[kind]), prior)
    return weights


def save(weights: dict[str, dict[str, float]]) -> None:
    lines = [HEADER]
    for kind, own in weights.items():
        lines.append(f"\n[{kind}]\n")
        lines += [f"{json.dumps(name)} = {weight}\n" for name, weight in own.items()]
    WEIGHTS.write_text("".join(lines), "utf-8")
    model.weights.cache_clear()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path, default=TUNING_SETS)
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--fresh", action="store_true", help="start from no weights, which takes about four rounds")
    options = parser.parse_args()
    cases = [case for path in options.files for case in read_cases(path)]
    if options.fresh:
        save({})
    for number in range(1, options.rounds + 1):
        print(f"Round {number}", flush=True)
        save(refitted(cases))


if __name__ == "__main__":
    main()
