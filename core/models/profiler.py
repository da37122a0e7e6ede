"""Choosing each model's profile from the settings, what its endpoint says, its name and its overflows."""

import asyncio
import logging
import time
from collections.abc import Iterable
from typing import Literal

from core.models.backend import Backend, ModelError
from core.models.profile import ModelInfo, ModelProfile, Size, WindowSource, is_small, parameters_in

log = logging.getLogger(__name__)

MAX_WINDOW = 128_000
DEFAULT_WINDOWS: dict[Size, int] = {"small": 8000, "large": 64_000}
SLOW_FAILURE = 1  # seconds
RETRY_PAUSE = 60  # seconds before an endpoint that was slow to fail may delay a run again


class Profiler:
    def __init__(self, size: Size | Literal["auto"] = "auto", window: int | None = None) -> None:
        self._size = size
        self._window = window
        self._described: dict[str, ModelInfo] = {}
        self._overflow_windows: dict[str, int] = {}
        self._replied: set[str] = set()
        self._retry_at = 0.0
        self._asking = asyncio.Lock()

    def profile(self, model: str) -> ModelProfile:
        info = self._described.get(model, ModelInfo())
        size = self._size_of(model, info)
        if self._window is not None:
            return ModelProfile(size, self._window, "setting")
        window = DEFAULT_WINDOWS[size]
        source: WindowSource = "default"
        if info.window is not None:
            window, source = min(info.window, MAX_WINDOW), "endpoint"
        if self._overflow_windows.get(model, window) < window:
            window, source = self._overflow_windows[model], "overflow"
        return ModelProfile(size, window, source)

    async def describe(self, backend: Backend, models: Iterable[str]) -> None:
        """Ask the backend about the models that it has not described yet."""
        async with self._asking:
            for model in models:
                if model in self._described or time.monotonic() < self._retry_at:
                    continue
                if not await self._ask(backend, model):
                    return

    async def note_reply(self, backend: Backend, model: str) -> None:
        """Ask again after a model's first reply if its window is unknown: Ollama describes only loaded models."""
        if model in self._replied:
            return
        self._replied.add(model)
        if self._described.get(model, ModelInfo()).window is None and time.monotonic() >= self._retry_at:
            self._described.pop(model, None)
            await self.describe(backend, [model])

    def note_overflow(self, model: str, window: int) -> None:
        """Remember that the model's window is no larger than this."""
        self._overflow_windows[model] = min(window, self._overflow_windows.get(model, window))

    def _size_of(self, model: str, info: ModelInfo) -> Size:
        if self._size != "auto":
            return self._size
        return "small" if is_small(info.parameters or parameters_in(model)) else "large"

    async def _ask(self, backend: Backend, model: str) -> bool:
        """Record the backend's description of a model, and return whether it answered."""
        if self._size != "auto" and self._window is not None:
            return True  # the settings leave nothing to ask
        began = time.monotonic()
        try:
            self._described[model] = await backend.describe(model)
        except ModelError as error:
            log.info("The endpoint did not describe %s (%s)", model, error.fault)
            if time.monotonic() - began > SLOW_FAILURE:
                self._retry_at = time.monotonic() + RETRY_PAUSE
            return False
        return True
