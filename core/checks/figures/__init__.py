"""The figure check: each figure, rank and direction of an answer is held against the run's results.

A claim is wrong only if every way to read it is. Where the check cannot tell, it raises no alarm.
"""

from core.checks.figures.check import check_figures
from core.checks.figures.texts import Source

__all__ = ["Source", "check_figures"]
