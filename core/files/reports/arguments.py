"""Reads the arguments of a report as leniently as is safe."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from core.domain.errors import ToolError
from core.files.queries.result_text import one_line
from core.text.words import letters

MAX_ARGUMENT = 2000  # characters
MAX_CHOICES_TEXT = 1000
NOT_GIVEN = ("", "none", "null", "auto", "default", "n/a", "[]", "无")

T = TypeVar("T")


@dataclass(frozen=True)
class ReportArguments:
    measure: str = ""
    date: str = ""
    by: str = ""
    where: str = ""
    period: str = ""
    remarks: tuple[str, ...] = ()  # sentences for the reader on how these were chosen


def cleaned(argument: str) -> str:
    """Return the argument, or "" if it is one of the ways in which a model says that it gives none."""
    if len(argument) > MAX_ARGUMENT:
        raise ToolError(f"An argument is longer than the limit of {MAX_ARGUMENT} characters.")
    text = argument.encode(errors="replace").decode().strip()
    return "" if text.lower() in NOT_GIVEN else text


def find(written: str, choices: dict[str, T]) -> T | None:
    """Return the choice with this name, whatever its case, quotes and spaces."""
    if written in choices:
        return choices[written]
    for fold in (_unquoted, letters):
        for name, choice in choices.items():
            if fold(written) and fold(name) == fold(written):
                return choice
    return None


def split_names(written: str, known: dict[str, T]) -> list[str]:
    """Return the names in a comma-separated list. A known name that holds a comma stays whole."""
    if find(written, known) is not None:
        return [written]
    return [name.strip() for name in re.split("[,，、;]", written) if name.strip()]


def bad_choice(problem: str, choices: Sequence[str]) -> Exception:
    listed = one_line(", ".join(choices), MAX_CHOICES_TEXT)
    advice = f"Choose from: {listed}." if choices else "Leave it out."
    return ToolError(f"{one_line(problem, 200)} {advice}")


def _unquoted(name: str) -> str:
    return name.strip(" \"'`[]“”").casefold()
