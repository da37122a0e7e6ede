"""The table's rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median


class Invalid(Exception):
    """The work was not done as scripted, so its figures would mean nothing."""


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise Invalid(complaint)


@dataclass(frozen=True)
class Row:
    what: str
    result: str
    target: str = ""
    met: bool | None = None


def at_most(what: str, value: float, limit: float, unit: str = "", digits: int = 0) -> Row:
    return Row(what, f"{value:.{digits}f} {unit}".strip(), f"<= {round(limit, 2):g} {unit}".strip(), value <= limit)


def spread(values: Sequence[float], unit: str, digits: int = 0) -> str:
    """The median, then the range."""
    return f"{median(values):.{digits}f} {unit} ({min(values):.{digits}f}-{max(values):.{digits}f})"


def show(measure: str, row: Row) -> None:
    verdict = {None: "", True: "met", False: "MISSED"}[row.met]
    print(f"{measure:8}{row.what:56}{row.result:25} {row.target:13}{verdict}".rstrip(), flush=True)
