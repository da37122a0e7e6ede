"""A GGUF model served by llama.cpp in a child process, and called like any other endpoint."""

import secrets
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from core.domain.messages import Prompt, Reply
from core.models.backend import ModelError, ModelInfo, OnText
from core.models.local.cache import prefix_folder
from core.models.local.gguf_files import read_gguf
from core.models.local.process import KILLED, WorkerProcess
from core.models.local.server_options import choose_options, out_of_memory, require_memory
from core.support.threads import in_thread

if TYPE_CHECKING:
    from core.models.local.saved_prefixes import SavedPrefixes
    from core.models.openai.endpoint import Endpoint

MODEL_ID = "local"


@dataclass
class LlamaServer:
    _worker: WorkerProcess
    _endpoint: "Endpoint"
    _prefixes: "SavedPrefixes"
    _window: int

    @classmethod
    async def start(cls, path: Path, *, window: int | None, temperature: float, timeout: float) -> "LlamaServer":
        """Return once the model is loaded. Raises ModelError."""
        model = await in_thread(read_gguf, path)
        options = choose_options(model, window)
        require_memory(options.memory_needed)
        key = secrets.token_urlsafe(32)
        job = {"job": "serve", "path": str(model.path), "alias": MODEL_ID, "key": key, **vars(options)}
        worker = await WorkerProcess.start(job | {"prefix_folder": str(prefix_folder())})
        try:
            # These imports are slow, so they are done while the worker loads the model.
            from core.models.local.saved_prefixes import SavedPrefixes
            from core.models.openai.endpoint import Endpoint

            report = await worker.next_report()
        except ModelError as error:
            await worker.stop()
            was_killed = error.fault == "local_crash" and worker.exit_code == KILLED
            if was_killed or "failed to allocate" in error.detail:
                raise out_of_memory(options.memory_needed) from None
            if error.fault == "local_damaged":
                raise ModelError(error.fault, f"{model.path}: {error.detail}") from None
            raise
        except BaseException:
            await worker.stop()
            raise
        endpoint = Endpoint(f"{report['address']}/v1", key, temperature=temperature, timeout=timeout)
        version = f"{model.path.resolve()} {model.path.stat().st_mtime_ns} {model.size} {options.key_type}"
        return cls(worker, endpoint, SavedPrefixes(report["address"], key, version), options.window)

    @property
    def is_running(self) -> bool:
        return self._worker.exit_code is None

    async def describe(self) -> ModelInfo:
        served = await self._endpoint.describe(MODEL_ID)
        return ModelInfo(served.parameters, self._window)

    async def complete(self, prompt: Prompt, on_text: OnText | None) -> Reply:
        # Streaming lets the client end a reply that repeats itself.
        prompt = replace(prompt, streamed=True, pictures={})
        await self._prefixes.load(prompt)
        try:
            return await self._endpoint.complete(MODEL_ID, prompt, on_text)
        except ModelError as error:
            if not self.is_running:
                raise await self._worker.crash() from None
            if error.fault == "unreachable":  # its usual message blames OPENAI_BASE_URL
                await self._worker.stop()
                raise ModelError("local_crash", error.detail) from None
            raise

    async def close(self) -> None:
        await self._worker.stop()
        await self._prefixes.close()
        await self._endpoint.close()
