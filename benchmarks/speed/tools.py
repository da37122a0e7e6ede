"""Thrice loads this as its TOOL_FILES."""

from benchmarks.speed import tasks
from core import tool


@tool
def work_out(expression: str) -> str:
    """Work out an arithmetic expression exactly, such as 12 * 3 + 4."""
    return tasks.work_out(expression)


@tool
def look_up(place: str) -> str:
    """Look up the stock at a depot."""
    return f"{tasks.stock(place)} crates"
