"""Keeps llama.cpp's state for the fixed prefix of a prompt on disk, so that a new process does not read it again.

A prefix is the system message and the worked examples after it. It holds nothing that a user wrote.
"""

import hashlib
import logging
import secrets
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

import httpx2

from core.domain.messages import Json, Message, Prompt
from core.models.local.cache import prefix_folder

log = logging.getLogger(__name__)

MAX_BYTES = 2 * 10**9  # of all saved prefixes; the least recently used go first


def fixed_prefix(prompt: Prompt) -> tuple[Message, ...]:
    """Return the system message with its examples, or nothing if there are no examples."""
    first, *rest = prompt.messages
    examples = tuple(takewhile(lambda message: message.purpose == "example", rest))
    return (first, *examples) if first.role == "system" and examples else ()


class SavedPrefixes:
    def __init__(self, address: str, key: str, model_version: str) -> None:
        """`model_version` differs between any two models, or options, whose states cannot be exchanged."""
        headers = {"Authorization": f"Bearer {key}"}
        self._client = httpx2.AsyncClient(base_url=address, headers=headers, timeout=None, trust_env=False)
        self._model_version = model_version
        self._loaded: tuple[Message, ...] = ()

    async def load(self, prompt: Prompt) -> None:
        """Put the state for the prompt's prefix into the server. If that fails, the server just reads the prefix."""
        prefix = fixed_prefix(prompt)
        previous, self._loaded = self._loaded, ()
        try:
            if prefix and prefix != previous:
                await self._restore_or_save(prefix)
        except (httpx2.HTTPError, OSError) as error:
            log.info("A prompt's prefix could not be kept on disk: %s", error)
        self._loaded = prefix

    async def close(self) -> None:
        await self._client.aclose()

    async def _restore_or_save(self, prefix: tuple[Message, ...]) -> None:
        messages = [{"role": message.role, "content": message.text} for message in prefix]
        # The file is named for the rendered text, since some chat templates add today's date.
        text = (await self._post("/apply-template", {"messages": messages}))["prompt"]
        digest = hashlib.sha256(f"{self._model_version}\n{text}".encode()).hexdigest()
        path = prefix_folder() / f"{digest[:32]}.bin"
        with suppress(httpx2.HTTPStatusError):  # a damaged file is written again
            if path.exists():
                await self._post("/slots/0?action=restore", {"filename": path.name})
                path.touch()
                return
        await self._save(text, path)

    async def _save(self, text: str, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f"{secrets.token_hex(8)}.partial")
        try:
            await self._post("/completion", {"prompt": text, "n_predict": 0})
            await self._post("/slots/0?action=save", {"filename": partial.name})
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
        _delete_least_recent(path.parent)

    async def _post(self, path: str, body: Json) -> Json:
        response = await self._client.post(path, json=body)
        reply: Json = response.raise_for_status().json()
        return reply


def _delete_least_recent(folder: Path) -> None:
    total = 0
    for file in sorted(folder.iterdir(), key=lambda file: file.stat().st_mtime, reverse=True):
        total += file.stat().st_size
        if total > MAX_BYTES:
            file.unlink()
