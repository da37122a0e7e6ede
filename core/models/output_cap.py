"""How many tokens a model may write in one reply."""

from core.domain.messages import Reply
from core.models.profile import ModelProfile

DEFAULT_CAPS = {"small": 1024, "large": 8192}
THINKING_FACTOR = 4  # times the default, for a model that has used up a cap on thinking


class OutputCaps:
    def __init__(self, setting: int | None = None) -> None:
        self._setting = setting
        self._thinkers: set[str] = set()

    def cap(self, model: str, profile: ModelProfile, wanted: int | None) -> int:
        """Return the cap for a call, which `wanted` can lower for a small model."""
        default = DEFAULT_CAPS[profile.size]
        if model in self._thinkers:
            return self._setting or default * THINKING_FACTOR
        cap = self._setting or default
        if profile.is_small and wanted is not None:
            return min(cap, wanted)
        return cap

    def note_reply(self, model: str, reply: Reply) -> None:
        """Give a model more room from now on if its thinking left no room for the reply."""
        thought = reply.provider.get("reasoning_content") or reply.provider.get("reasoning")
        if reply.cut_off and not reply.calls and (thought or not reply.text.strip()):
            self._thinkers.add(model)
