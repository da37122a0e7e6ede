"""The scripted model. It has no memory: each reply follows from its prompt, so a lost result spoils the answer."""

import asyncio
import json
import re
import time
from collections import deque
from collections.abc import Callable
from typing import Any

from benchmarks.speed.tasks import GREETING, PLACES, SUM, stated
from tests.fakes.openai_server import Body, Call, FakeOpenAI, call, text_in

Script = Callable[[dict[str, Any]], str | Call]
JOIN = "Pick the largest of the stocks"


def arithmetic(body: dict[str, Any]) -> str | Call:
    messages = body["messages"]
    latest = max(place for place, message in enumerate(messages) if message["role"] == "user")
    if not ("tools" in body and (asked := SUM.findall(text_in(messages[latest])))):
        return GREETING.answer
    start, times = asked[-1]
    values = [start, *(text_in(message) for message in messages[latest:] if message["role"] == "tool")]
    if len(values) > int(times or 1):
        return stated(values[-1])
    offered = {tool["function"]["name"] for tool in body["tools"]}
    return call("work_out" if "work_out" in offered else "calculator", expression=f"{values[-1]} * 3 + 1")


def survey(body: dict[str, Any], *, with_arguments: bool) -> str | Call:
    if body["model"] == "planner":
        steps = [
            {"step": f"Find the stock at {place}", "tool_hint": "look_up", "depends_on": []}
            | ({"arguments": {"place": place}} if with_arguments else {})
            for place in PLACES
        ]
        return json.dumps([*steps, {"step": JOIN, "depends_on": list(range(1, len(steps) + 1))}])
    if body["model"] == "replanner":
        return json.dumps({"action": "continue", "reason": "the plan holds"})
    prompt, last = "\n".join(map(text_in, body["messages"])), body["messages"][-1]
    if last["role"] == "tool":
        return text_in(last)
    if stocks := re.findall(r"(\d+) crates", prompt):
        return stated(max(map(int, stocks)))
    return call("look_up", place=re.findall(r"Find the stock at (\w+)", prompt)[-1])


class Model(FakeOpenAI):
    def __init__(self, script: Script = arithmetic, latency: float = 0) -> None:
        super().__init__()
        self.spans: list[tuple[float, float]] = []  # when each request came, and when its reply was ready
        self.requests = self.visits = deque(maxlen=0)  # or a soak would keep every prompt
        self.respond, self._script, self._latency = self._respond, script, latency

    async def _respond(self, body: dict[str, Any]) -> str | Call:
        began = time.monotonic()
        await asyncio.sleep(self._latency)
        self.spans.append((began, time.monotonic()))
        return self._script(body)

    def _completion(self, body, reply):
        """With the envelope of a real server, which some peers validate."""
        completion = super()._completion(body, reply)
        envelope = {"id": f"chatcmpl-{len(self.spans)}", "created": int(time.time()), "model": body["model"]}
        for part in [completion.content] if isinstance(completion, Body) else completion.pieces:
            part.update(envelope, object="chat.completion.chunk" if body.get("stream") else "chat.completion")
        return completion
