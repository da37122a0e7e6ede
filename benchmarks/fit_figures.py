"""Fit the figure check's weights: python -m benchmarks.fit_figures [FILE...] [--rounds N] [--only STAGE]

The weights are those that make the examples likeliest: see figure_examples.py. Each round reads the answers with the
weights so far, and then improves them: first those of the readings, and then those of the verdicts on figures. The
result replaces core/checks/figures/weights.toml. Never fit on a held-out file.
"""

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import chain
from multiprocessing import Pool
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmarks.figure_examples import Example, reading_examples, verdict_examples
from benchmarks.figures import TUNING_SETS, Case, read_cases
from core.checks.figures import model

WEIGHTS = Path(model.__file__).with_name("weights.toml")
HEADER = (
    "# The weights of the figure check's features: see model.py. `python -m benchmarks.fit_figures` writes this file.\n"
)
BORROWED = 0.7  # the part of a weight for figures that is the prior for ranks, directions and bounds
STEP_SIZE = 0.15
MEAN_DECAY, SQUARE_DECAY, EPSILON = 0.8, 0.99, 1e-6  # of Adam
MIN_LIKELIHOOD = 1e-12  # of a claim that no reading makes true
CASES_PER_TASK = 20

Vector = NDArray[np.float64]
Weights = dict[str, float]


class Settings(NamedTuple):
    steps: int
    least_claims: int  # that a feature must occur in
    dropout: float  # the chance that a step hides a feature from a claim, so that no one feature decides
    penalty: float  # on the square of each weight's distance from its prior
    least_weight: float  # a smaller one is not saved
    decimals: int


FOR_READINGS = Settings(steps=120, least_claims=12, dropout=0.1, penalty=0.6, least_weight=0.15, decimals=1)
# These features repeat up to 20 times, so their weights are finer.
FOR_VERDICTS = Settings(steps=400, least_claims=60, dropout=0, penalty=1.5, least_weight=0.03, decimals=2)


class Likelihood:
    """How likely some weights make the claims. A row is a reading, and a column is one of the named features."""

    def __init__(self, examples: list[Example], names: list[str], dropout: float) -> None:
        self.dropout = dropout
        numbers = {name: number for number, name in enumerate(names)}
        readings = [reading for each in examples for reading in each.readings]
        rows = np.repeat(np.arange(len(readings)), [len(each.features) for each in readings])
        columns = np.fromiter((numbers.get(name, -1) for each in readings for name in each.features), np.int64)
        self.rows, self.columns = rows[columns >= 0], columns[columns >= 0]
        self.claims = np.repeat(np.arange(len(examples)), [len(each.readings) for each in examples])  # of each row
        self.counts = np.concatenate([each.counts for each in examples])
        self.agreement = np.array([each.agreement for each in readings], float)
        # A number for each pair of a claim and a feature, which is hidden from all of the claim's readings or none.
        _, self.pairs = np.unique(self.claims[self.rows] * len(names) + self.columns, return_inverse=True)
        self.random = np.random.default_rng(0)

    def at(self, weights: Vector) -> tuple[float, Vector]:
        """Return the mean negative log-likelihood of a claim, and the gradient of the whole log-likelihood.

        Each call hides some features at random.
        """
        is_kept = self.random.random(self.pairs.max() + 1) >= self.dropout
        values = is_kept[self.pairs] / (1 - self.dropout)
        scores = np.bincount(self.rows, values * weights[self.columns], len(self.claims))
        chances = self.counts * np.exp(scores)
        chances /= np.bincount(self.claims, chances)[self.claims]
        support = np.bincount(self.claims, chances * self.agreement) + MIN_LIKELIHOOD
        by_reading = chances * (self.agreement / support[self.claims] - 1)
        gradient = np.bincount(self.columns, values * by_reading[self.rows], len(weights))
        return -np.log(support).mean(), gradient.astype(float)


def common_features(examples: list[Example], least_claims: int) -> list[str]:
    claims: Counter[str] = Counter()
    for example in examples:
        claims.update({name for reading in example.readings for name in reading.features})
    return sorted(name for name, count in claims.items() if count >= least_claims)


def fitted(examples: list[Example], kind: str, prior: Weights, settings: Settings = FOR_READINGS) -> Weights:
    """Maximise the penalised log-likelihood of the claims, by Adam."""
    names, start = common_features(examples, settings.least_claims), model.weights()[kind]
    if not names:
        return dict(start)
    likelihood = Likelihood(examples, names, settings.dropout)
    weights = np.array([start.get(name, 0.0) for name in names])
    centre = np.array([prior.get(name, 0.0) for name in names])
    mean, square = np.zeros(len(names)), np.zeros(len(names))
    for step in range(1, settings.steps + 1):
        loss, gradient = likelihood.at(weights)
        gradient -= 2 * settings.penalty * (weights - centre)
        mean = MEAN_DECAY * mean + (1 - MEAN_DECAY) * gradient
        square = SQUARE_DECAY * square + (1 - SQUARE_DECAY) * gradient**2
        spread = np.sqrt(square / (1 - SQUARE_DECAY**step)) + EPSILON
        weights += STEP_SIZE * (1 - step / settings.steps) * mean / spread
    print(f"  {kind}: {len(examples)} claims, {loss:.3f} nats each")
    named = zip(names, weights.tolist(), strict=True)
    return {name: round(weight, settings.decimals) for name, weight in named if abs(weight) >= settings.least_weight}


def by_kind(examples_of: Callable[[Case], list[Example]], cases: list[Case]) -> dict[str, list[Example]]:
    """Read the answers with the saved weights."""
    examples = defaultdict(list)
    with Pool() as pool:
        for example in chain.from_iterable(pool.imap(examples_of, cases, CASES_PER_TASK)):
            examples[example.kind].append(example)
    return examples


def reading_weights(cases: list[Case]) -> dict[str, Weights]:
    examples = by_kind(reading_examples, cases)
    weights = {kind: fitted(examples[kind], kind, {}) for kind in ("figure", "label")}
    # There are fewer of the other claims, so they borrow what figures teach about labels and columns.
    prior = {name: BORROWED * weight for name, weight in weights["figure"].items()}
    return weights | {kind: fitted(examples[kind], kind, prior) for kind in ("rank", "direction", "bound")}


def verdict_weights(cases: list[Case]) -> dict[str, Weights]:
    examples = by_kind(verdict_examples, [case for case in cases if case["wrong"]])
    return {"verdict": fitted(examples["verdict"], "verdict", {}, FOR_VERDICTS)}


STAGES = {"readings": reading_weights, "verdicts": verdict_weights}


def save(weights: dict[str, Weights]) -> None:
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
    parser.add_argument("--only", choices=STAGES)
    options = parser.parse_args()
    cases = [case for path in options.files for case in read_cases(path)]
    for number in range(1, options.rounds + 1):
        print(f"Round {number}", flush=True)
        for stage in [options.only] if options.only else STAGES:
            old = {kind: dict(own) for kind, own in model.weights().items()}
            save(old | STAGES[stage](cases))


if __name__ == "__main__":
    main()
