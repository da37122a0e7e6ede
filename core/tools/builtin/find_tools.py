"""Looking up the tools that were not offered, when there are too many to offer all."""

from collections.abc import Sequence

from core.domain.events import ToolFinished
from core.tools.decorator import ToolContext, builtin
from core.tools.selection import ranked

MAX_FOUND = 3
MAX_DESCRIPTION = 200  # characters; the whole of it comes with the tool
NO_MATCH = "No tool matches. Try a tool's name, or other words in English."


@builtin(order=190, relevant=lambda request, small_model, plans: False, reads_context=True)
def find_tools(context: ToolContext, query: str) -> str:
    """Look up more tools by name or key words. You can then call those that it finds."""
    found = ranked(context.more_tools, query)[:MAX_FOUND]
    lines = [f"{spec.name}: {' '.join(spec.description.split())[:MAX_DESCRIPTION]}" for spec in found]
    return "\n".join(lines) or NO_MATCH


def names_found(results: Sequence[ToolFinished]) -> list[str]:
    """Return the names that these results' look-ups found, those of the latest first."""
    outputs = [result.output for result in reversed(results) if (result.tool, result.outcome) == ("find_tools", "ok")]
    return list(dict.fromkeys(line.partition(":")[0] for output in outputs for line in output.splitlines()))
