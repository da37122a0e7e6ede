"""The endpoint's services besides chat."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from core.messages import Json
from core.models.base import ModelError

Post = Callable[[str, Json, tuple[str, bytes] | None], Awaitable[object]]


@dataclass(frozen=True)
class Extras:
    post: Post | None = None
    speech_model: str = ""

    async def transcribe(self, name: str, sound: bytes) -> str:
        assert self.post
        reply = await self.post("/audio/transcriptions", {"model": self.speech_model}, (name, sound))
        if not (isinstance(reply, dict) and isinstance(text := reply.get("text"), str)):
            raise ModelError("server", "the reply holds no text")
        return text.strip()
