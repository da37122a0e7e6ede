"""Features that say how likely an answer is to combine two columns, and in which order."""

from collections.abc import Iterator, Sequence

from core.checks.figures.results.measure import Measure
from core.checks.figures.results.tables import Column

# Limits on one column's size divided by another's. Outside both, their sizes are "distant".
_SIZE_RATIOS = {"like": (0.4, 2.5), "unlike": (0.03, 30)}


def order_features(measure: Measure, columns: Sequence[Column]) -> Iterator[str]:
    """Yield what hints at which of two columns comes first, as sales do before costs and before a budget."""
    (first, second), operation = measure.columns, measure.operation
    side = "right" if columns.index(first) > columns.index(second) else "left"
    yield f"{operation}, the first part {side} of the second"
    yield f"{operation} of {first.merit} and {second.merit}"
    if "budget" in first.topics ^ second.topics:
        yield "budget first" if "budget" in first.topics else "budget second"


def combination_features(measure: Measure, columns: Sequence[Column]) -> Iterator[str]:
    """Yield the kinds, the places, the units and the sizes of a measure's two columns."""
    (first, second), operation = measure.columns, measure.operation
    gap = columns.index(first) - columns.index(second)
    yield f"{operation} of {first.kind} and {second.kind}"
    yield from order_features(measure, columns)
    yield "parts side by side" if abs(gap) == 1 else "parts apart"
    if "budget" in first.topics ^ second.topics:
        yield f"{operation} with a budget"
    if first.period != second.period:
        yield "parts of different periods"
    yield f"{operation} of one unit" if first.shares_unit_with(second) else f"{operation} of two units"
    ratio = first.largest * first.scale / (second.largest * second.scale or 1)
    sizes = next((name for name, (low, high) in _SIZE_RATIOS.items() if low < ratio < high), "distant")
    yield f"{operation} of {sizes} sizes"
