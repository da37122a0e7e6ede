"""Scoring answers against expected ones. No model has a say in it."""

import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal
from math import sqrt

from core.trajectory import Trajectory

NUMBER = r"(?:(?<![\w)%])-)?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?"
FIGURE = re.compile(rf"({NUMBER})\s*(万|亿|thousand|million|billion)?", re.ASCII)
RESULT = re.compile(rf"(?:=|answer is|答案[是为]):?\W{{0,4}}{NUMBER}\D*$", re.ASCII)
CITATION = re.compile(r"(?<=\S) ?\[(?:\d{1,2}|[^\]]{1,100}, p\. \d+)\](?=[.。]?\s*$)")
Z95 = 1.96
UNITS = {"": 1, "thousand": 10**3, "万": 10**4, "million": 10**6, "亿": 10**8, "billion": 10**9}


def is_correct(question: str, answer: str, expected: str) -> bool:
    """A number must be the answer's last, those repeated from the question aside. Other text must appear whole."""
    question, answer, expected = map(_plain, (question, answer, expected))
    if not FIGURE.fullmatch(expected.rstrip(" %.。")):
        return _says(answer, expected)
    answer = CITATION.sub("", answer)
    (wanted,), given, stated = _figures(expected), _figures(question), _figures(answer)
    new = stated if RESULT.search(answer) else [figure for figure in stated if figure not in given]
    return (new or stated)[-1:] == [wanted]


def _says(answer: str, expected: str) -> bool:
    if expected in ("yes", "no"):  # either word also turns up in passing
        words = re.findall(r"^\w+|\w+(?=\s*(?:[^\w\s]|$))", answer)
        return next((word for word in words if word in ("yes", "no")), "") == expected
    words_of = r"\W+".join(map(re.escape, re.findall(r"\w+", expected))) or re.escape(expected)
    return bool(expected and re.search(rf"(?<![a-z0-9不没非])(?<!\bnot )(?<!不是){words_of}(?![a-z0-9])", answer))


def _plain(text: str) -> str:
    """Without currency signs, so that -$5 keeps its minus."""
    return re.sub("[$€£¥]", "", unicodedata.normalize("NFKC", text)).replace("−", "-").casefold().strip()


def _figures(text: str) -> list[Decimal]:
    return [Decimal(digits.replace(",", "")) * UNITS[unit] for digits, unit in FIGURE.findall(text)]


def interval(share: float, questions: int) -> tuple[float, float]:
    """Wilson's, at 95%. Repeats of a question are not independent, so they sharpen the share but add no questions."""
    spread = Z95**2 / questions
    centre, reach = share + spread / 2, Z95 * sqrt(share * (1 - share) / questions + spread / questions / 4)
    return max((centre - reach) / (1 + spread), 0), min((centre + reach) / (1 + spread), 1)


@dataclass
class Score:
    correct: int = 0
    total: int = 0
    model_calls: int = 0
    tokens: int = 0
    seconds: float = 0

    def add(self, trajectory: Trajectory, expected: str) -> bool:
        answer = trajectory.finished.answer if trajectory.finished else ""
        correct = is_correct(trajectory.record.request.text, answer, expected)
        self.correct += correct
        self.total += 1
        self.model_calls += trajectory.model_calls
        self.tokens += trajectory.tokens
        self.seconds = round(self.seconds + trajectory.seconds, 3)
        return correct
