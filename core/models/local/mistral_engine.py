"""A safetensors model that cannot be converted to GGUF, run by mistralrs in a thread of this process."""

import asyncio
import threading
from pathlib import Path

from core.domain.errors import INTERRUPTS
from core.domain.messages import Prompt, Reply
from core.models.backend import ModelError, OnText
from core.models.local.memory import require_memory
from core.models.local.mistral_generator import MistralGenerator
from core.models.local.server_options import DEFAULT_WINDOW
from core.models.profile import ModelInfo
from core.support.threads import in_thread

BYTES_PER_PARAMETER = 2  # nearly all models are published at 16 bits


class MistralEngine:
    is_running = True  # it has no process of its own that could end

    def __init__(self, generator: MistralGenerator, info: ModelInfo) -> None:
        self._generator = generator
        self._info = info

    @classmethod
    async def start(cls, folder: Path, *, window: int | None, temperature: float) -> "MistralEngine":
        """Return once the model is loaded. Raises ModelError."""
        parameters = _count_parameters(folder)
        require_memory(parameters)  # at the least: each is loaded as one byte
        try:
            generator = await in_thread(MistralGenerator, folder, temperature)
        except INTERRUPTS:
            raise
        except BaseException as error:  # a panic in Rust is no Exception
            raise ModelError("load", str(error).strip()[:200]) from None
        if window is None:
            window = min(DEFAULT_WINDOW, generator.trained_window or DEFAULT_WINDOW)
        return cls(generator, ModelInfo(parameters, window))

    async def describe(self) -> ModelInfo:
        return self._info

    async def complete(self, prompt: Prompt, on_text: OnText | None) -> Reply:
        loop = asyncio.get_running_loop()
        abandoned = threading.Event()

        def report(text: str) -> None:
            if on_text and not abandoned.is_set():
                loop.call_soon_threadsafe(on_text, text)

        try:
            return await in_thread(self._generator.generate, prompt, report, abandoned)
        except INTERRUPTS:
            raise
        except BaseException as error:
            detail = str(error)[:300]
            raise ModelError("overflow" if "sequence length" in detail else "server", detail) from None
        finally:
            abandoned.set()

    async def close(self) -> None:
        """Nothing to do: the memory is freed with the object."""


def _count_parameters(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.glob("*.safetensors")) // BYTES_PER_PARAMETER
