"""From a role to a reply: picks the model and the tool protocol, fits the window, and falls back."""

import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from core.events import Problem, Role
from core.messages import Prompt, Reply
from core.models.base import Backend, ModelError, OnText
from core.models.extras import Extras
from core.models.local.model import LocalModel
from core.models.profile import ModelProfile
from core.models.protocol import native_prompt, previewed, text_prompt, without_pictures
from core.models.tokens import estimate_prompt

log = logging.getLogger(__name__)

OUTAGES = {"rate", "unreachable", "timeout", "server", "credit", "unknown_model"}
ENDPOINT_SETTINGS = {"key": "API_KEY", "credit": "API_KEY", "url": "BASE_URL", "unreachable": "BASE_URL"}
MAX_COMPACTIONS = 3
ABOUT_PICTURES = re.compile("image|vision|multi-?modal|图片|图像", re.IGNORECASE)  # said with any status


@dataclass(frozen=True)
class ModelName:
    name: str
    setting: str  # where the name came from, for error messages


@dataclass(frozen=True)
class Exchange:
    model: str
    prompt: Prompt
    text_protocol: bool
    reply: Reply | None = None
    problem: Problem | None = None
    cost: float = 0
    blind: str = ""


@dataclass
class Gateway:
    backend: Backend | None
    roles: Mapping[Role, ModelName]
    context_tokens: int
    tool_calls: Literal["auto", "native", "text"] = "auto"
    fallback: ModelName | None = None
    prices: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    endpoint_prefix: str = "OPENAI"  # of the settings that the address and key came from
    extras: Extras = field(default_factory=Extras)
    _refuse_tools: set[str] = field(default_factory=set)

    @property
    def is_small(self) -> bool:
        return isinstance(self.backend, LocalModel)

    def profile(self, role: Role) -> ModelProfile:
        return ModelProfile("small" if self.is_small else "large", self.context_tokens, "default")

    async def ready(self) -> None:
        if self.backend:
            await self.backend.ready()
        if isinstance(self.backend, LocalModel):
            # It may have loaded a stand-in, and the record must name the model that answered.
            self.roles = {role: replace(model, name=self.backend.name) for role, model in self.roles.items()}

    async def close(self) -> None:
        if self.backend:
            await self.backend.close()

    async def exchange(self, role: Role, wanted: Prompt, on_text: OnText | None) -> Exchange:
        if self.backend is None:
            return Exchange("", Prompt(()), False, problem=Problem("no_model"))
        exchange = await self._ask(self.backend, self.roles[role], wanted, on_text)
        if self.fallback and exchange.problem and exchange.problem.code in OUTAGES:
            log.warning("%s failed (%s); asking %s", exchange.model, exchange.problem.code, self.fallback.name)
            second = await self._ask(self.backend, self.fallback, wanted, on_text)
            return second if second.reply else exchange
        return exchange

    async def _ask(self, backend: Backend, model: ModelName, wanted: Prompt, on_text: OnText | None) -> Exchange:
        messages, tools, pictures, blind = list(wanted.messages), wanted.tools, wanted.pictures, ""
        room, compactions = self.context_tokens * 4 // 5, 0  # the rest is for the reply
        while True:
            as_text = bool(tools) and (self.tool_calls == "text" or model.name in self._refuse_tools)
            prompt = (text_prompt if as_text else native_prompt)(messages, tools, room)
            prompt = replace(prompt, pictures=pictures, streamed=wanted.streamed)
            try:
                reply = await backend.complete(model.name, prompt, on_text and previewed(on_text, as_text))
            except ModelError as error:
                if error.fault == "no_tools" and prompt.tools and self.tool_calls == "auto":
                    log.info("%s refuses native tools; using the text protocol", model.name)
                    self._refuse_tools.add(model.name)
                elif pictures and (error.fault == "refused" or ABOUT_PICTURES.search(error.detail)):
                    messages, pictures, blind = without_pictures(messages), {}, model.setting
                elif error.fault == "overflow" and compactions < MAX_COMPACTIONS:
                    room, compactions = estimate_prompt(prompt.messages, prompt.tools) // 2, compactions + 1
                else:
                    return Exchange(model.name, prompt, as_text, problem=self._problem(error, model))
            else:
                price_in, price_out = self.prices.get(model.name, (0, 0))
                cost = (reply.input_tokens * price_in + reply.output_tokens * price_out) / 1_000_000
                return Exchange(model.name, prompt, as_text, reply, cost=cost, blind=blind)

    def _problem(self, error: ModelError, model: ModelName) -> Problem:
        suffix = ENDPOINT_SETTINGS.get(error.fault)
        return Problem(error.fault, error.detail, f"{self.endpoint_prefix}_{suffix}" if suffix else model.setting)
