"""A model in this process, through mistralrs. Downloading, loading and generating all stay off the event loop."""

import asyncio
import logging
import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from core.messages import Prompt, Reply
from core.models.base import ModelError, OnText
from core.models.download import fetch
from core.models.thinking import visible
from core.models.tokens import estimate, estimate_prompt
from core.threads import in_thread

log = logging.getLogger(__name__)

MAX_OUTPUT_TOKENS = 1024
REPEATED_TAIL = 60  # characters; a small model that has written the same stretch four times never stops


class LocalModel:
    def __init__(self, name: str, *, stand_in: str | None, temperature: float, timeout: float) -> None:
        self.name = name
        self._stand_in = stand_in
        self._temperature, self._timeout = temperature, timeout
        self._runner: Any = None  # mistralrs is optional, and its type stubs do not match it
        self._failure = ModelError("load")
        self._loading: asyncio.Task[None] | None = None
        self._turn = asyncio.Lock()  # on a CPU, two replies at once take longer than one after the other

    async def ready(self) -> None:
        """Load once. After a failure the next run tries again."""
        if self._loading is None or (self._loading.done() and self._runner is None):
            self._loading = asyncio.create_task(in_thread(self._load))
        await asyncio.shield(self._loading)

    async def complete(self, model: str, prompt: Prompt, on_text: OnText | None = None) -> Reply:
        if self._runner is None:
            raise self._failure
        loop, abandoned = asyncio.get_running_loop(), threading.Event()

        def report(text: str) -> None:
            if on_text and not abandoned.is_set():
                loop.call_soon_threadsafe(on_text, visible(text, partial=True))

        try:
            async with self._turn, asyncio.timeout(self._timeout):
                return await in_thread(self._generate, self._runner, prompt, report, abandoned)
        except TimeoutError:
            raise ModelError("timeout", f"{self._timeout:g} s") from None
        except Exception as error:
            raise ModelError("overflow" if "sequence length" in str(error) else "server", str(error)[:300]) from None
        finally:
            abandoned.set()

    async def close(self) -> None:
        if self._loading:
            self._loading.cancel()

    def _load(self) -> None:
        try:
            folder = self._folder()
            os.environ.setdefault("RUST_LOG", "error")  # mistralrs has no other switch for its log
            from mistralrs import Runner, Which

            log.warning("Loading %s…", self.name)
            self._runner = Runner(which=Which.Plain(model_id=str(folder)), in_situ_quant="Q8_0", token_source="none")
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

    def _generate(
        self, runner: Any, prompt: Prompt, report: Callable[[str], None], abandoned: threading.Event
    ) -> Reply:
        from mistralrs import ChatCompletionRequest

        request = ChatCompletionRequest(
            model="default",
            messages=[{"role": message.role, "content": message.text} for message in prompt.messages],
            max_tokens=MAX_OUTPUT_TOKENS,
            temperature=self._temperature,
            stop_seqs=list(prompt.stop) or None,
            enable_thinking=False,
            stream=True,
        )
        text, usage, finish = "", None, None
        for chunk in runner.send_chat_completion_request(request):  # leaving this loop ends the generation
            text += chunk.choices[0].delta.content or ""
            usage, finish = chunk.usage, chunk.choices[0].finish_reason
            if abandoned.is_set() or _goes_in_circles(text):
                break
            report(text)
        return Reply(
            visible(text).strip(),
            input_tokens=usage.prompt_tokens if usage else estimate_prompt(prompt.messages),
            output_tokens=usage.completion_tokens if usage else estimate(text),
            cut_off=finish != "stop",
        )


def _goes_in_circles(text: str) -> bool:
    return len(text) > REPEATED_TAIL and text.count(text[-REPEATED_TAIL:]) >= 4
