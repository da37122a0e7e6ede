"""Runs a safetensors model that cannot be converted to GGUF on mistralrs, in a thread of this process.

On a CPU, mistralrs keeps the attention cache of every sequence that finishes, for ever: about 0.5 GB a call. It keeps
nothing of one that its reader abandons. So a sequence may finish only if its prompt is worth keeping; any other is told
to write past its end, and abandoned there. When too much is kept all the same, the model is loaded afresh.
"""

import asyncio
import json
import os
import threading
from collections.abc import Iterator
from itertools import takewhile
from operator import eq
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from core.domain.errors import INTERRUPTS
from core.domain.messages import Prompt, Reply
from core.models.backend import ModelError, ModelInfo, OnText
from core.models.local.server_options import DEFAULT_WINDOW, require_memory
from core.models.parsing.repetition import LoopDetector, without_loop
from core.models.parsing.thinking import before_stop, visible
from core.support.threads import in_thread

BYTES_PER_PARAMETER = 2  # nearly all models are published at 16 bits
MAX_OUTPUT_TOKENS = 1024
MAX_KEPT_TOKENS = 16_000  # about 3 GB for a 1.7B model
WORTH_KEEPING = 500  # tokens that would otherwise be read again by the next call
UNUSED_TOOL = json.dumps({"type": "function", "function": {"name": "unused", "parameters": {}}})


class MistralEngine:
    is_running = True  # it has no process of its own that could end

    def __init__(self, folder: Path, parameters: int, window: int | None, temperature: float) -> None:
        """Load the model. This blocks, so `start` calls it in a thread."""
        self._folder, self._temperature = folder, temperature
        trained_window = _config(folder, "config").get("max_position_embeddings")
        self._info = ModelInfo(parameters, window or min(DEFAULT_WINDOW, trained_window or DEFAULT_WINDOW))
        self._lock = threading.Lock()
        self._runner: Any = None  # mistralrs is optional, and its type stubs do not match it
        self._load()

    @classmethod
    async def start(cls, folder: Path, *, window: int | None, temperature: float) -> "MistralEngine":
        """Return once the model is loaded. Raises ModelError."""
        parameters = _weights_size(folder) // BYTES_PER_PARAMETER
        require_memory(parameters)  # at the least: each is loaded as one byte
        try:
            return await in_thread(cls, folder, parameters, window, temperature)
        except INTERRUPTS:
            raise
        except BaseException as error:  # a panic in Rust is no Exception
            raise ModelError("load", str(error).strip()[:200]) from None

    async def describe(self) -> ModelInfo:
        return self._info

    async def complete(self, prompt: Prompt, on_text: OnText | None) -> Reply:
        loop = asyncio.get_running_loop()
        abandoned = threading.Event()

        def report(text: str) -> None:
            if on_text and not abandoned.is_set():
                loop.call_soon_threadsafe(on_text, text)

        try:
            return await in_thread(self._generate, prompt, report, abandoned)
        except INTERRUPTS:
            raise
        except BaseException as error:
            detail = str(error)[:300]
            raise ModelError("overflow" if "sequence length" in detail else "server", detail) from None
        finally:
            abandoned.set()

    async def close(self) -> None:
        """Nothing to do: the memory is freed with the object."""

    def _generate(self, prompt: Prompt, on_text: OnText, abandoned: threading.Event) -> Reply:
        """Write one reply. This blocks, so it runs in a thread."""
        with self._lock:
            if self._runner is None or self._kept_tokens > MAX_KEPT_TOKENS:
                self._load()
            messages = [{"role": message.role, "content": message.text} for message in prompt.messages]
            whole = "".join(f"\n{message.role}\n{message.text}\n" for message in prompt.messages)
            tokens = self._runner.tokenize_text(whole, False, None)
            uncached = len(tokens) - max((_common_prefix_length(tokens, kept) for kept in self._kept), default=0)
            if not uncached:  # mistralrs would pass over a kept sequence that holds the whole prompt
                messages[-1]["content"] += " "
            keep = not self._end_marks or uncached > min(WORTH_KEEPING, len(tokens) * 3 // 4)
            choices = self._stream(
                messages,
                endless=not keep,
                max_tokens=prompt.max_tokens or MAX_OUTPUT_TOKENS,
                stop_seqs=list(prompt.stop) if keep else None,
                temperature=self._temperature if prompt.temperature is None else prompt.temperature,
            )
            return self._read(choices, prompt, tokens, on_text, abandoned)

    def _read(
        self, choices: Iterator[Any], prompt: Prompt, tokens: list[int], on_text: OnText, abandoned: threading.Event
    ) -> Reply:
        """Read a stream until it ends, falls into a loop or is abandoned."""
        loops = LoopDetector(prompt.max_tokens)
        text = ""
        written = 0
        complete = False
        for choice in choices:
            piece = choice.delta.content or ""
            written += 1
            uncut = text + piece
            text = before_stop(uncut, [*prompt.stop, *self._end_marks])
            complete = text != uncut or choice.finish_reason == "stop"
            if choice.finish_reason:
                self._kept.append(tokens)
                self._kept_tokens += len(tokens) + written
            if complete or abandoned.is_set() or loops.add(piece):
                break
            on_text(visible(text, partial=True))
        if not complete:
            text = without_loop(text, loops.min_bytes)
        return Reply(visible(text).strip(), input_tokens=len(tokens), output_tokens=written, cut_off=not complete)

    def _stream(self, messages: list[dict[str, str]], *, endless: bool, **options: Any) -> Iterator[Any]:
        from mistralrs import ChatCompletionRequest, ToolChoice

        if endless:  # the mark that ends a turn is streamed only when a tool is named
            options |= {"ignore_eos": True, "tool_schemas": [UNUSED_TOOL], "tool_choice": ToolChoice.NoTools}
        request = ChatCompletionRequest(messages, "default", enable_thinking=False, stream=True, **options)
        return (chunk.choices[0] for chunk in self._runner.send_chat_completion_request(request))

    def _load(self) -> None:
        os.environ.setdefault("RUST_LOG", "error")  # mistralrs has no other switch for its log
        from mistralrs import Runner, Which

        self._runner = None  # frees the old one first
        self._kept: list[list[int]] = []
        self._kept_tokens = 0
        template = _chat_template(self._folder)
        with TemporaryDirectory() as scratch:
            path = Path(scratch, "template.jinja")
            path.write_text("{%- set tools = none -%}" + template, encoding="utf-8")  # hides UNUSED_TOOL from the model
            self._runner = Runner(
                which=Which.Plain(model_id=str(self._folder)),
                in_situ_quant="Q8_0",
                token_source="none",
                jinja_explicit=str(path) if template else None,
            )
        # Writing past the end is safe only if the end can be seen, so make the model write each kind once.
        ends = _end_tokens(self._folder) if template else {}
        self._end_marks = list(ends.values()) if all(mark in self._forced(n) for n, mark in ends.items()) else []

    def _forced(self, token: int) -> str:
        options = {"max_tokens": 2, "logit_bias": {token: 100}, "temperature": self._temperature}
        choices = self._stream([{"role": "user", "content": "Hi"}], endless=True, **options)
        return "".join(choice.delta.content or "" for choice in choices)


def _weights_size(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.glob("*.safetensors"))


def _config(folder: Path, name: str) -> Any:
    path = folder / f"{name}.json"
    return json.loads(path.read_bytes()) if path.exists() else {}


def _chat_template(folder: Path) -> str:
    file = folder / "chat_template.jinja"
    template = file.read_text("utf-8") if file.exists() else _config(folder, "tokenizer_config").get("chat_template")
    return template if isinstance(template, str) else ""


def _end_tokens(folder: Path) -> dict[int, str]:
    numbers = _config(folder, "generation_config").get("eos_token_id")
    ends = numbers if isinstance(numbers, list) else [numbers]
    ends.append(_config(folder, "tokenizer_config").get("eos_token"))
    added = _config(folder, "tokenizer").get("added_tokens", [])
    return {token["id"]: token["content"] for token in added if token["id"] in ends or token["content"] in ends}


def _common_prefix_length(first: list[int], second: list[int]) -> int:
    return sum(takewhile(bool, map(eq, first, second)))
