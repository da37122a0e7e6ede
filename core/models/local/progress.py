"""Progress on stderr: a bar on a terminal, and an occasional log line anywhere else."""

import logging
import sys
from typing import Any

from tqdm import tqdm

log = logging.getLogger(__name__)

SECONDS_BETWEEN_LINES = 15
LINE_FORMAT = "{desc}: {percentage:.0f}% of {total_fmt}B"


class Progress(tqdm):  # type: ignore[misc]
    """Counts bytes. It takes tqdm's arguments, so the hub's client can use it too."""

    def __init__(self, **options: Any) -> None:
        self._on_terminal = sys.stderr.isatty()
        # The delay hides work that is over in a moment, such as the download of a small file.
        options |= {"unit": "B", "unit_scale": True, "delay": 1, "leave": False, "disable": False}
        if not self._on_terminal:
            options |= {"mininterval": SECONDS_BETWEEN_LINES, "miniters": 1, "bar_format": LINE_FORMAT}
        super().__init__(**options)

    def display(self, msg: str | None = None, pos: int | None = None) -> bool:
        if self._on_terminal:
            return bool(super().display(msg, pos))
        if msg is None:  # tqdm passes an empty message to erase the bar
            log.warning("%s", self)
        return False
