"""A model in this process, through mistralrs. Downloading, loading and generating all stay off the event loop."""

import asyncio
import logging
import threading
from pathlib import Path

from core.messages import Prompt, Reply
from core.models.base import ModelError, OnText
from core.models.local.download import fetch
from core.models.local.generator import Generator
from core.signals import INTERRUPTS
from core.threads import in_thread

log = logging.getLogger(__name__)


class LocalModel:
    def __init__(self, name: str, *, stand_in: str | None, temperature: float, timeout: float) -> None:
        self.name = name
        self._stand_in = stand_in
        self._temperature, self._timeout = temperature, timeout
        self._generator: Generator | None = None
        self._failure = ModelError("load")
        self._loading: asyncio.Task[None] | None = None
        self._turn = asyncio.Lock()  # on a CPU, two replies at once take longer than one after the other

    async def ready(self) -> None:
        """Load once. After a failure the next run tries again."""
        if self._loading is None or (self._loading.done() and self._generator is None):
            self._loading = asyncio.create_task(in_thread(self._load))
        await asyncio.shield(self._loading)

    async def complete(self, model: str, prompt: Prompt, on_text: OnText | None = None) -> Reply:
        if self._generator is None:
            raise self._failure
        loop, abandoned = asyncio.get_running_loop(), threading.Event()

        def report(text: str) -> None:
            if on_text and not abandoned.is_set():
                loop.call_soon_threadsafe(on_text, text)

        try:
            async with self._turn, asyncio.timeout(self._timeout):
                return await in_thread(self._generator.generate, prompt, report, abandoned)
        except TimeoutError:
            raise ModelError("timeout", f"{self._timeout:g} s") from None
        except INTERRUPTS:
            raise
        except BaseException as error:
            raise ModelError("overflow" if "sequence length" in str(error) else "server", str(error)[:300]) from None
        finally:
            abandoned.set()

    async def close(self) -> None:
        if self._loading:
            self._loading.cancel()

    def _load(self) -> None:
        try:
            folder = self._folder()
            log.warning("Loading %s…", self.name)
            self._generator = Generator(folder, self._temperature)
        except BaseException as error:  # a panic in Rust is no Exception
            self._failure = ModelError("load", f"{self.name}: {str(error).strip()[:200]}")

    def _folder(self) -> Path:
        try:
            return fetch(self.name)
        except OSError:
            if self._stand_in is None:
                raise
        log.warning("%s could not be downloaded; using %s, whose Chinese is weak", self.name, self._stand_in)
        self.name, self._stand_in = self._stand_in, None
        return fetch(self.name)
