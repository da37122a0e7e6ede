"""Wiring: from settings to a running engine, and back down again."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from bot.secrets import scrubber
from bot.settings import DEFAULT_LOCAL_MODEL, Settings, SettingsError
from bot.textfiles import BadFile, read_text
from core.engine import Engine
from core.events import Limits, Problem, Role
from core.mcp.servers import McpServers
from core.models.extras import Extras
from core.models.gateway import Gateway, ModelName
from core.models.local.model import LocalModel
from core.models.tokens import estimate
from core.services import Audience, Policy, Services
from core.signals import Halt
from core.tools.registry import load_tool_file
from core.tools.search import search_tool
from core.tools.toolbox import Toolbox
from storage.store import SqliteStore, open_store
from storage.workers import hold_worker

STAND_IN_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
LOCAL_PATIENCE = 5  # times the time limits, for a model on a CPU
LOCAL_CONTEXT_TOKENS = 8000
MAX_INSTRUCTIONS = 64_000  # bytes

# For each role, the settings that may name its model; the first that is set wins.
ROLE_SETTINGS: dict[Role, tuple[str, ...]] = {
    "executor": ("model_executor", "model"),
    "planner": ("model_planner", "model", "model_executor"),
    "replanner": ("model_replanner", "model_planner", "model", "model_executor"),
    "evaluator": ("model_evaluator", "model", "model_executor"),
    "reflector": ("model_reflector", "model_evaluator", "model", "model_executor"),
    "router": ("model_router",),
    "summariser": ("model_executor", "model"),
}


def open_data(settings: Settings) -> AbstractAsyncContextManager[SqliteStore]:
    return open_store(settings.data_dir, scrubber(settings.secrets))


def has_model(settings: Settings) -> bool:
    return settings.endpoint is not None or find_spec("mistralrs") is not None


@asynccontextmanager
async def open_engine(
    settings: Settings, store: SqliteStore, audience: Audience, kind: str, *, only_one: bool = False
) -> AsyncIterator[Engine]:
    models = build_models(settings)
    read_instructions(settings.instructions_file, models.context_tokens)
    as_given = settings.endpoint or "run_timeout" in settings.model_fields_set
    policy = Policy(
        Limits(
            settings.max_steps,
            settings.max_attempts,
            settings.pass_score,
            settings.max_model_calls,
            models.context_tokens,
        ),
        run_timeout=settings.run_timeout * (1 if as_given else LOCAL_PATIENCE),
        tool_timeout=settings.tool_timeout,
        wait_timeout=settings.wait_timeout,
        daily_tokens=settings.daily_tokens,
        daily_cost=settings.daily_cost,
        zone=settings.timezone,
    )
    instructions = partial(_current_instructions, settings.instructions_file, models.context_tokens)
    with hold_worker(settings.data_dir, kind, only_one=only_one) as worker:
        if kind in ("telegram", "chat"):  # it reads the whole file, which a single command should not wait for
            await store.verify()
        await store.erasure.expire(settings.retention_days)
        async with open_tools(settings) as tools:
            engine = Engine(Services(store, models, tools, audience, policy, instructions), worker)
            try:
                yield engine
            finally:
                await engine.close()


def build_tools(settings: Settings) -> Toolbox:
    try:
        own = [tool for path in settings.tool_files for tool in load_tool_file(path)]
    except ValueError as error:
        raise SettingsError(f"TOOL_FILES: {error}") from None
    search = search_tool(settings.searxng_url, settings.tavily_api_key.get_secret_value())
    word = ",".join(settings.tools or []).lower()
    allowed = None if word == "all" else [] if word == "none" else settings.tools
    tools = Toolbox(search, own, allowed, small_model=settings.endpoint is None)
    if settings.mcp_servers:
        tools.servers = McpServers(settings.mcp_servers, reserved=tools.names)
    try:
        tools.registry("UTC")  # an unknown name fails now, not in the first run
    except ValueError as error:
        raise SettingsError(f"TOOLS: {error}") from None
    return tools


@asynccontextmanager
async def open_tools(settings: Settings) -> AsyncIterator[Toolbox]:
    tools = build_tools(settings)
    async with tools.servers or nullcontext():
        yield tools


def build_models(settings: Settings) -> Gateway:
    if settings.endpoint:
        return _endpoint_models(settings, *settings.endpoint)
    return _local_models(settings) if has_model(settings) else Gateway(None, {}, settings.context_tokens)


def _endpoint_models(settings: Settings, url: str | None, key: str) -> Gateway:
    from core.models.endpoint import Endpoint

    def named(*names: str) -> ModelName | None:
        return next(
            (ModelName(getattr(settings, name), name.upper()) for name in names if getattr(settings, name)), None
        )

    roles = {role: model for role, names in ROLE_SETTINGS.items() if (model := named(*names))}
    if "executor" not in roles:
        raise SettingsError("MODEL: an endpoint or key is set, so name the model to use there.")
    backend = Endpoint(url, key, temperature=settings.temperature, timeout=settings.model_timeout)
    fallback = named("model_fallback")
    prefix = "TAOTOKEN" if settings.taotoken_base_url and not settings.openai_base_url else "OPENAI"
    extras = Extras(backend.post, settings.model_transcribe, settings.model_embedding)
    return Gateway(
        backend, roles, settings.context_tokens, settings.tool_calls, fallback, settings.model_prices, prefix, extras
    )


def _local_models(settings: Settings) -> Gateway:
    backend = LocalModel(
        settings.local_model,
        stand_in=STAND_IN_MODEL if settings.local_model == DEFAULT_LOCAL_MODEL else None,
        temperature=settings.temperature,
        timeout=settings.model_timeout * LOCAL_PATIENCE,
    )
    model = ModelName(settings.local_model, "LOCAL_MODEL")
    roles = {role: model for role in ROLE_SETTINGS if role != "router" or settings.model_router}
    window = settings.context_tokens if "context_tokens" in settings.model_fields_set else LOCAL_CONTEXT_TOKENS
    return Gateway(backend, roles, window, "text")


def read_instructions(path: Path | None, window: int) -> str:
    try:
        rules = read_text(path, MAX_INSTRUCTIONS).strip() if path else ""
    except BadFile as error:
        raise SettingsError(f"INSTRUCTIONS_FILE: {error}") from None
    if (size := estimate(rules)) > window // 2:
        raise SettingsError(f"INSTRUCTIONS_FILE: about {size} tokens, which is over half of CONTEXT_TOKENS ({window}).")
    return rules


def _current_instructions(path: Path | None, window: int) -> str:
    """Read for each run, so that an edit needs no restart. No run goes ahead without the house rules."""
    try:
        return read_instructions(path, window)
    except SettingsError as error:
        raise Halt("stale", Problem("bad_setting", str(error), "INSTRUCTIONS_FILE")) from None
