"""What a schedule may not be."""

from typing import Literal

MIN_GAP = 60
MAX_AHEAD = (5 * 365 + 2) * 86400
MAX_LENGTH = 200

Code = Literal["unreadable", "never", "past", "too_often", "too_far", "too_long", "long_task", "too_many"]


class BadWhen(ValueError):
    def __init__(self, code: Code) -> None:
        super().__init__(code)
        self.code = code


def require(condition: object, code: Code = "unreadable") -> None:
    if not condition:
        raise BadWhen(code)
