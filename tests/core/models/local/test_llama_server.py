"""The real llama.cpp child process, on a tiny model."""

import asyncio
import signal
import sys

import httpx
import psutil
import pytest

from core.domain.events import ModelCalled
from core.domain.messages import Message, Prompt
from core.models.backend import ModelError
from core.models.local import process, server_options
from core.models.local.gguf_files import GgufModel
from core.models.local.server_options import choose_options
from core.support.limited_process import PACKAGE_ROOT
from tests.core.models.local.tiny_model import write_model

SHORT = Prompt((Message("user", "hi"),), max_tokens=5)
LONG = Prompt((Message("user", "hi"),), max_tokens=8000)
BOT = """
import asyncio, sys
from core.models.local.model import LocalModel

async def main():
    model = LocalModel(sys.argv[1], temperature=0, timeout=60)
    await model.ready()
    print("ready", flush=True)
    await asyncio.Event().wait()

asyncio.run(main())
"""


def workers(parent=None):
    return [child for child in psutil.Process(parent).children() if process.COMMAND[-1] in child.cmdline()]


async def ended(worker):
    async with asyncio.timeout(60):
        try:
            while worker.status() != psutil.STATUS_ZOMBIE:  # noqa: ASYNC110
                await asyncio.sleep(0.02)
        except psutil.NoSuchProcess:
            pass
    return True


async def failure(model):
    with pytest.raises(ModelError) as raised:
        await model.complete("", SHORT)
    return raised.value


def direct_client(model, **options):
    """A client for the server that bypasses the backend."""
    return httpx.AsyncClient(base_url=model._engine._endpoint._base_url.removesuffix("/v1"), trust_env=False, **options)


def authorization(model):
    return {"Authorization": f"Bearer {model._engine._endpoint._api_key}"}


async def test_a_run_is_answered_with_nothing_on_stdout(bench, no_endpoint, configure, folder, capfd):
    configure(local_model=folder, max_output_tokens=64)
    run = await bench.run("hi", "direct")
    assert run.finished.answer and run.last(ModelCalled).model == str(folder)
    assert capfd.readouterr().out == ""


async def test_the_server_is_private(gguf_file, start, ai, monkeypatch):
    monkeypatch.setenv("TELEGRAM_BOT_TOKEN", "a-secret")
    monkeypatch.setenv("HTTP_PROXY", ai.url.removesuffix("/v1"))  # it would refuse the key
    model = await start(gguf_file)
    assert (await model.complete("", SHORT)).output_tokens == 5

    [worker] = workers()
    visible = f"{worker.cmdline()} {worker.environ()}"
    assert "a-secret" not in visible and model._engine._endpoint._api_key not in visible
    assert {each.laddr.ip for each in worker.net_connections()} == {"127.0.0.1"}
    async with direct_client(model) as client:
        assert (await client.post("/v1/chat/completions", json={})).status_code == 401
        assert (await client.get("/slots", headers=authorization(model))).is_error
        assert (await client.get("/", headers=authorization(model))).is_error


async def test_an_opening_is_not_read_again_after_other_prompts(gguf_file, start):
    model = await start(gguf_file)
    cached = []
    async with direct_client(model, headers=authorization(model), timeout=60) as client:
        for number, letter in enumerate("xyzxyz"):
            body = {"messages": [{"role": "user", "content": f"{letter * 500} {number}"}], "max_tokens": 1}
            cached.append((await client.post("/v1/chat/completions", json=body)).json()["timings"]["cache_n"])
    assert [tokens >= 500 for tokens in cached] == [False] * 3 + [True] * 3


@pytest.mark.parametrize(
    ("trained", "wanted", "window"), [(16384, None, 8192), (2048, None, 2048), (16384, 9000, 9000)]
)
async def test_the_window_is_the_setting_or_the_default_within_the_models_own(tmp_path, start, trained, wanted, window):
    weights = write_model(tmp_path / "tiny", max_position_embeddings=trained)
    model = await start(tmp_path / "tiny", window=wanted)
    info = await model.describe(model.name)
    assert (info.window, info.parameters) == (window, sum(values.size for values in weights.values()))


async def test_a_prompt_over_the_window_is_an_overflow(gguf_file, start):
    model = await start(gguf_file, window=512)
    with pytest.raises(ModelError, match="overflow"):
        await model.complete("", Prompt((Message("user", "x" * 1000),), max_tokens=5))


async def test_a_cancelled_call_frees_the_server_for_the_one_that_waits(gguf_file, start):
    model = await start(gguf_file)
    writing = asyncio.Event()
    first = asyncio.create_task(model.complete("", LONG, lambda text: writing.set()))
    second = asyncio.create_task(model.complete("", SHORT))
    await writing.wait()
    first.cancel()
    assert (await second).output_tokens == 5
    assert first.cancelled()


async def test_a_crash_is_reported_and_the_next_call_starts_the_server_again(gguf_file, start):
    model = await start(gguf_file)
    [worker] = workers()
    writing = asyncio.Event()
    call = asyncio.create_task(model.complete("", LONG, lambda text: writing.set()))
    await writing.wait()
    worker.kill()
    with pytest.raises(ModelError, match="local_crash"):
        await call
    assert (await model.complete("", SHORT)).output_tokens == 5


async def test_the_server_outlives_ctrl_c_and_ends_when_closed(gguf_file, start):
    model = await start(gguf_file)
    [worker] = workers()
    worker.send_signal(signal.SIGINT)
    await model.complete("", SHORT)
    assert workers() == [worker]
    await model.close()
    assert workers() == []


async def test_the_server_ends_when_the_bot_is_killed(gguf_file):
    bot = await asyncio.create_subprocess_exec(
        sys.executable, "-c", BOT, gguf_file, stdout=asyncio.subprocess.PIPE, cwd=PACKAGE_ROOT
    )
    try:
        await bot.stdout.readline()
        [worker] = workers(bot.pid)
    finally:
        bot.kill()
        await bot.wait()
    assert await ended(worker)


@pytest.mark.parametrize(
    "name",
    ["absent.gguf", "./absent", "~nobody-at-all/x", "two words", ".", "x" * 5000 + ".gguf"],
    ids=lambda name: name[:20],
)
async def test_a_missing_model_is_named(start, name):
    error = await failure(await start(name))
    assert error.fault == "local_missing" and name in error.detail


@pytest.mark.parametrize("kept_bytes", [0, 100, 50_000])
async def test_a_damaged_gguf_is_named_and_the_next_run_tries_again(gguf_file, start, kept_bytes):
    whole = gguf_file.read_bytes()
    gguf_file.write_bytes(whole[:kept_bytes])
    model = await start(gguf_file)
    error = await failure(model)
    assert error.fault == "local_damaged" and str(gguf_file) in error.detail

    gguf_file.write_bytes(whole)
    await model.ready()
    assert (await model.complete("", SHORT)).output_tokens == 5


async def test_damaged_safetensors_are_reported(folder, start):
    weights = folder / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:50_000])
    error = await failure(await start(folder))
    assert error.fault == "local_damaged" and str(folder) in error.detail


async def test_a_model_too_large_for_the_container_gets_both_sizes(gguf_file, start, monkeypatch, tmp_path):
    (tmp_path / "memory.max").write_text("200000000\n")
    monkeypatch.setattr(server_options, "CGROUP_LIMITS", [tmp_path / "memory.max"])
    error = await failure(await start(gguf_file))
    assert (error.fault, error.detail) == ("local_memory", "0.4 GB / 0.2 GB")


@pytest.mark.parametrize(
    ("name", "fault"), [("SIGILL", "local_cpu"), ("SIGKILL", "local_memory"), ("SIGTERM", "local_crash")]
)
async def test_a_worker_that_dies_at_the_start_is_explained(gguf_file, start, monkeypatch, name, fault):
    monkeypatch.setattr(
        process, "COMMAND", (sys.executable, "-c", f"import signal; signal.raise_signal(signal.{name})")
    )
    assert (await failure(await start(gguf_file))).fault == fault


def test_smollm2_with_a_full_prompt_cache_is_planned_under_4_gb(tmp_path):
    smollm2 = GgufModel(tmp_path, 1_820_414_080, 8192, kv_values_per_token=98_304, head_size=64, is_q8_0=True)
    options = choose_options(smollm2, None)
    assert options.memory_needed + options.prompt_cache_mib * 2**20 < 4e9
