"""Downloads and fallbacks, through the hub's real client and a stand-in for the hub on loopback."""

import hashlib
import io
import os
import sys

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from huggingface_hub import constants, hf_api

from bot.app import FALLBACK_LOCAL_MODELS
from bot.settings import DEFAULT_LOCAL_MODEL
from core.domain.events import ModelCalled
from core.models.backend import ModelError
from core.models.local import progress
from core.models.local.gguf_files import files_of_quantization
from core.models.local.locate import locate_model
from core.support.threads import in_thread

COMMIT = "a" * 40


class Hub:
    def __init__(self):
        self.repos = {}  # name -> {file name: bytes}
        self.requests = []

    def offer(self, repo, folder):
        self.repos[repo] = {file.name: file.read_bytes() for file in folder.iterdir()}

    async def handle(self, request):
        self.requests.append(request.path)
        repo, _, name = request.path.removeprefix("/api/models")[1:].partition("/resolve/")
        if repo not in self.repos:
            raise web.HTTPForbidden
        files = self.repos[repo]
        if not name:
            return web.json_response({"id": repo, "sha": COMMIT, "siblings": [{"rfilename": each} for each in files]})
        content = files[name.partition("/")[2]]
        if content is None:
            raise web.HTTPForbidden
        return web.Response(body=content, headers={"ETag": hashlib.sha1(content).hexdigest(), "X-Repo-Commit": COMMIT})


@pytest.fixture
async def hub(monkeypatch):
    hub = Hub()
    app = web.Application()
    app.router.add_get("/{path:.*}", hub.handle)
    async with TestServer(app) as server:
        url = str(server.make_url("")).rstrip("/")
        monkeypatch.setattr(hf_api.api, "endpoint", url)
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}")
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        yield hub


async def locate(name, *fallbacks):
    return await in_thread(locate_model, name, fallbacks)


async def test_safetensors_are_downloaded_once_unless_the_download_was_interrupted(hub, folder):
    hub.offer("some/model", folder)
    hub.repos["some/model"] |= {"onnx/model.json": b"{}", "README.md": b"hello", "chat_template.jinja": None}
    with pytest.raises(ModelError, match="local_missing"):
        await locate("some/model")

    hub.repos["some/model"]["chat_template.jinja"] = b"template"
    files = await locate("some/model")
    assert set(os.listdir(files.path)) == {*os.listdir(folder), "chat_template.jinja"}  # noqa: PTH208
    hub.requests.clear()
    assert await locate("some/model") == files
    assert hub.requests == []


async def test_every_part_of_the_named_quantization_is_downloaded_and_nothing_else(hub):
    parts = ["Q4_0/m-Q4_0-00001-of-00002.gguf", "Q4_0/m-Q4_0-00002-of-00002.gguf"]
    hub.repos["some/model"] = {name: name.encode() for name in [*parts, "m-Q8_0.gguf"]}
    files = await locate("some/model:q4_0")
    snapshot = files.path.parent.parent
    assert sorted(snapshot.rglob("*.gguf")) == [snapshot / name for name in parts]
    assert files.path == snapshot / parts[0]

    (snapshot / parts[1]).unlink()
    await locate("some/model:q4_0")
    assert (snapshot / parts[1]).exists()


@pytest.mark.parametrize(
    ("quantization", "expected"),
    [
        ("Q4_K", []),
        ("Q4_K_M", ["m-Q4_K_M.gguf"]),
        ("F16", ["m.f16.gguf"]),
        ("Q8_0", []),
        ("UD-Q2_K", ["m-UD-Q2_K.gguf"]),
    ],
)
def test_a_quantization_matches_only_a_whole_word_of_a_models_file(quantization, expected):
    names = ["m-Q4_K_M.gguf", "m-BF16.gguf", "m.f16.gguf", "mmproj-Q8_0.gguf", "m-UD-Q2_K.gguf"]
    assert files_of_quantization(names, quantization) == expected


@pytest.mark.parametrize(("name", "advice"), [("some/model", "name a quantization"), ("some/model:Q2_K", "no Q2_K")])
async def test_a_missing_or_wrong_quantization_is_explained(hub, name, advice):
    hub.repos["some/model"] = {"m-Q8_0.gguf": b"GGUF"}
    with pytest.raises(ModelError, match=advice):
        await locate(name)


async def test_the_default_is_served_from_the_hub(bench, no_endpoint, configure, hub, gguf_file):
    configure(max_output_tokens=64)
    hub.repos["Qwen/Qwen3-1.7B-GGUF"] = {"Qwen3-1.7B-Q8_0.gguf": gguf_file.read_bytes()}
    run = await bench.run("hi", "direct")
    assert run.finished.answer and run.last(ModelCalled).model == DEFAULT_LOCAL_MODEL


async def test_the_fallback_answers_with_a_notice(bench, no_endpoint, configure, hub, folder, caplog):
    configure(max_output_tokens=64)
    hub.offer(FALLBACK_LOCAL_MODELS[-1], folder)
    run = await bench.run("hi", "direct")
    assert run.finished.answer and run.last(ModelCalled).model == FALLBACK_LOCAL_MODELS[-1]
    assert f"{DEFAULT_LOCAL_MODEL} could not be downloaded" in caplog.text


async def test_a_chosen_model_has_no_fallback(bench, no_endpoint, configure, hub, folder):
    configure(local_model="some/model")
    hub.offer(FALLBACK_LOCAL_MODELS[-1], folder)
    assert (await bench.run("hi")).finished.problem.code == "local_missing"


async def test_with_a_fallback_on_disk_the_hub_is_asked_once_a_day(hub, folder, cache):
    hub.offer("old/default", folder)
    await locate("old/default")
    names = ("new/default:Q8_0", "old/default", "last/resort")
    assert (await locate(*names)).name == "old/default"

    hub.repos["new/default"] = {"m-Q8_0.gguf": b"GGUF"}
    hub.requests.clear()
    assert ((await locate(*names)).name, hub.requests) == ("old/default", [])
    [marker] = cache.rglob("*.failed")
    os.utime(marker, (0, 0))
    assert (await locate(*names)).name == "new/default:Q8_0"


@pytest.mark.parametrize("on_terminal", [True, False])
def test_progress_is_a_bar_on_a_terminal_and_log_lines_elsewhere(monkeypatch, caplog, on_terminal):
    stderr = io.StringIO()
    stderr.isatty = lambda: on_terminal
    monkeypatch.setattr(sys, "stderr", stderr)
    with progress.Progress(desc="Converting", total=2_000_000, initial=500_000) as bar:
        bar.refresh()
    assert ("25%|" in stderr.getvalue()) == on_terminal
    assert caplog.messages == ([] if on_terminal else ["Converting: 25% of 2.00MB"])
