"""Putting the reports that a run computed in front of the model's answer."""

from collections.abc import Sequence

from core.domain.events import Report


def with_reports(reports: Sequence[Report], answer: str) -> str:
    """Return the reports as computed, then the lines of the answer that do not repeat them."""
    if not reports:
        return answer
    texts = [report.text for report in reports]
    reported = {line.strip() for text in texts for line in text.splitlines() if line.strip()}
    commentary = "\n".join(line for line in answer.splitlines() if line.strip() not in reported).strip()
    return "\n\n".join(filter(None, [*texts, commentary]))
