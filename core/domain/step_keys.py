"""The keys that name a run's steps, such as `attempt2/model1` and `plan1/step3/tool1`.

A replay arrives at the same keys again, and stored runs hold them, so their spelling must never change.
"""

import re
from dataclasses import dataclass

REPAIR_SCOPE = "repair"


def attempt_scope(attempt: int) -> str:
    return f"attempt{attempt}"


def plan_step_scope(version: int, step: int) -> str:
    return f"plan{version}/step{step}"


def question_key(tool_key: str) -> str:
    """The key of the question that a call of `ask_user` puts."""
    return f"{tool_key}/question"


@dataclass(frozen=True)
class StepKey:
    """Says which part of a run a key belongs to."""

    text: str

    @property
    def attempt(self) -> int | None:
        """The number of the `reflect` or `deep` attempt."""
        found = re.match(r"attempt(\d+)/", self.text)
        return int(found[1]) if found else None

    @property
    def plan_step(self) -> int | None:
        found = re.search(r"/step(\d+)/", self.text)
        return int(found[1]) if found else None

    @property
    def is_repair(self) -> bool:
        """Whether it belongs to the repair of figures, which follows the first attempt."""
        return self.text.startswith(f"{REPAIR_SCOPE}/")

    @property
    def is_question(self) -> bool:
        return self.text.endswith("/question")
