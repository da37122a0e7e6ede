"""The limits of a schedule, and the error for one that cannot be made."""

from typing import Literal

MIN_GAP = 60  # seconds
MAX_AHEAD = (5 * 365 + 2) * 86400  # seconds
MAX_LENGTH = 200  # characters

ErrorCode = Literal[
    "unreadable", "ambiguous", "never", "past", "too_often", "too_far", "too_long", "long_task", "too_many"
]


class ScheduleError(ValueError):
    def __init__(self, code: ErrorCode) -> None:
        super().__init__(code)
        self.code = code


def require(condition: object, code: ErrorCode = "unreadable") -> None:
    if not condition:
        raise ScheduleError(code)
