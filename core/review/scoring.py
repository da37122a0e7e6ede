"""Scores answers against expected ones by fixed rules, with no model."""

import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal
from math import sqrt

from core.domain.trajectory import Trajectory
from core.text.numbers import WITH_THOUSANDS, parse_number

NUMBER = rf"(?:(?<![\w)%])-)?(?:{WITH_THOUSANDS}(?!\d)|\d+)(?:\.\d+)?"
FIGURE = re.compile(rf"({NUMBER})\s*(万|亿|thousand|million|billion)?", re.ASCII)
RESULT = re.compile(rf"(?:=|answer is|答案[是为]):?\W{{0,4}}{NUMBER}\D*$", re.ASCII)
CITATION = re.compile(r"(?<=\S) ?\[(?:\d{1,2}|[^\]]{1,100}, p\. \d+)\](?=[.。]?\s*$)")
# What ends an opening statement: a mark that introduces the working, or else the end of a sentence.
OPENING_END = re.compile(
    r"(?P<working>:(?!\d)|:(?<!\d:)|\(|—| [-–] |\b(?:because|since)\b|因为|其中)|[.!](?!\d)|[。;\n]"
)
STATED = re.compile(r"(?:^|\b(?:is|are|was|were|be|costs?|pay|comes to)|[是为共有:=])[\W_]*(?:about |约)?\Z", re.ASCII)
CONCLUDES = re.compile(
    r"\b(?:so|thus|therefore|hence|then|total|final(?:ly)?|answer|result|actually|but|rather|making|giving|brings)\b"
    r"|所以|因此|答案|最终|最后|总|合计|但|应该",
    re.ASCII,
)
FIRST_STEP = re.compile(r"\b(?:step|first|before)\b|先|步", re.ASCII)
SENTENCE_END = re.compile(r"[.!](?!\d)|[。\n]")
Z95 = 1.96


def is_correct(question: str, answer: str, expected: str) -> bool:
    """A number must be the answer's result, given last or before the working. Other text must appear whole."""
    question, answer, expected = map(_plain, (question, answer, expected))
    if not FIGURE.fullmatch(expected.rstrip(" %.。")):
        return _says(answer, expected)
    answer = CITATION.sub("", answer)
    (wanted,), given, stated = _figures(expected), _figures(question), _figures(answer)
    new = stated if RESULT.search(answer) else [figure for figure in stated if figure not in given]
    results = (new or stated)[-1:]
    opening = _opening_result(answer, given)
    if opening is not None:
        results = [opening.value] if opening.is_certain else [opening.value, *results]
    return wanted in results


@dataclass(frozen=True)
class _Opening:
    value: Decimal
    is_certain: bool  # the answer's last number is then only working


def _opening_result(answer: str, given: list[Decimal]) -> _Opening | None:
    """Return the only new number of the answer's first statement, unless the rest goes on to another conclusion."""
    new = [found for found in FIGURE.finditer(answer) if _figures(found[0])[0] not in given]
    end = OPENING_END.search(answer, new[0].end(1)) if len(new) > 1 else None
    if end is None or new[1].start() < end.start():
        return None
    first, last = new[0], new[-1]
    is_list_number = re.match(r"\W*1[.)] ", answer)
    if is_list_number or FIRST_STEP.search(answer, 0, end.start()):
        return None
    before_last = answer[end.end() : last.start()]
    if CONCLUDES.search(SENTENCE_END.split(before_last)[-1]):
        return None

    value = _figures(first[0])[0]
    is_stated = bool(STATED.search(answer[: first.start()])) and "=" not in answer[: first.start()]
    working_goes_on = end[0] != "(" or ")" not in before_last
    if end["working"] and working_goes_on and not SENTENCE_END.search(before_last.strip()):
        return _Opening(value, is_certain=is_stated and len(new) > 2 and "=" not in before_last)
    if is_stated and not STATED.search(before_last):
        return _Opening(value, is_certain=False)
    return None


def _says(answer: str, expected: str) -> bool:
    if expected in ("yes", "no"):  # either word also turns up in passing
        words = re.findall(r"^\w+|\w+(?=\s*(?:[^\w\s]|$))", answer)
        return next((word for word in words if word in ("yes", "no")), "") == expected
    words_of = r"\W+".join(map(re.escape, re.findall(r"\w+", expected))) or re.escape(expected)
    return bool(expected and re.search(rf"(?<![a-z0-9不没非])(?<!\bnot )(?<!不是){words_of}(?![a-z0-9])", answer))


def _plain(text: str) -> str:
    """Normalize a text and drop its currency signs, so that -$5 keeps its minus."""
    return re.sub("[$€£¥]", "", unicodedata.normalize("NFKC", text)).replace("−", "-").casefold().strip()


def _figures(text: str) -> list[Decimal]:
    return [parse_number(digits + scale) for digits, scale in FIGURE.findall(text)]


def interval(share: float, questions: int) -> tuple[float, float]:
    """Return the 95% Wilson interval. `questions` excludes repeats, which are not independent."""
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
