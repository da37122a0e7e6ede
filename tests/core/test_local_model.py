"""The in-process model's plumbing. The engine here is a stand-in; CI runs one exchange on a real one."""

import asyncio
import itertools
import json
import sys
import threading
from types import SimpleNamespace

import pytest

from bot import app
from core.events import ModelCalled
from core.models.local import download, generator

END = "<|im_end|>"
FILES = {
    "config.json": {},
    "tokenizer.json": {"added_tokens": [{"id": 2, "content": END}]},
    "tokenizer_config.json": {"eos_token": END, "chat_template": "{{ messages }}"},
    "model.safetensors": {},
}


class Hub:
    def __init__(self, cache):
        self.cache, self.offers, self.downloads = cache, set(), []

    def snapshot_download(self, name, *, local_files_only=False, **patterns):
        folder = self.cache / name
        if not local_files_only:
            if name not in self.offers:
                raise RuntimeError("403 Forbidden")
            self.downloads.append(name)
            folder.mkdir(parents=True, exist_ok=True)
            for file, content in FILES.items():
                (folder / file).write_text(json.dumps(content))
        if not folder.exists():
            raise FileNotFoundError(name)
        return str(folder)


@pytest.fixture
def hub(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "huggingface_hub", hub := Hub(tmp_path / "cache"))
    return hub


class Engine:
    """Like mistralrs on a CPU, it keeps every sequence that finishes, and can be told to write past the end."""

    Which, ToolChoice = SimpleNamespace(Plain=dict), SimpleNamespace(NoTools=None)

    def __init__(self):
        self.pieces, self.shows_the_end = ["<think>hm</think>", "Hel", "lo"], True
        self.threads, self.loads, self.kept = set(), 0, 0

    def Runner(self, **options):
        self.loads, self.kept = self.loads + 1, 0
        return self

    def ChatCompletionRequest(self, messages, model, **options):
        return options

    def tokenize_text(self, text, *options):
        return text.split()

    def send_chat_completion_request(self, request):
        self.threads.add(threading.current_thread())
        beyond = [END] * self.shows_the_end + ["user"] * 3 if request.get("ignore_eos") else []
        for piece in itertools.chain([] if "logit_bias" in request else self.pieces, beyond):
            yield self._chunk(piece, None)
        self.kept += "logit_bias" not in request
        yield self._chunk("", "stop")

    def _chunk(self, piece, finish):
        return SimpleNamespace(choices=[SimpleNamespace(delta=SimpleNamespace(content=piece), finish_reason=finish)])


@pytest.fixture
def engine(monkeypatch, bench):
    engine = Engine()
    monkeypatch.setitem(sys.modules, "mistralrs", engine)
    monkeypatch.setattr(app, "find_spec", lambda name: engine)
    monkeypatch.delenv("OPENAI_BASE_URL")
    monkeypatch.delenv("OPENAI_API_KEY")
    return engine


async def test_the_stand_in_answers_with_a_notice_when_the_default_cannot_be_downloaded(bench, hub, engine, caplog):
    hub.offers = {app.STAND_IN_MODEL}
    run = await bench.run("hi")
    assert (run.finished.answer, run.last(ModelCalled).model) == ("Hello", app.STAND_IN_MODEL)
    assert "Qwen/Qwen3-1.7B could not be downloaded" in caplog.text
    assert threading.main_thread() not in engine.threads
    assert not any("hm" in preview for preview in bench.previews)


async def test_a_chosen_model_has_no_stand_in_and_is_tried_again_by_the_next_run(bench, hub, engine, configure):
    configure(local_model="some/model")
    hub.offers = {app.STAND_IN_MODEL}
    assert (await bench.run("hi")).finished.problem.code == "load"
    hub.offers.add("some/model")
    assert (await bench.run("hi")).finished.answer == "Hello"


async def test_a_model_that_repeats_itself_is_cut_off_and_the_answer_says_so(bench, hub, engine):
    hub.offers, engine.pieces = {app.STAND_IN_MODEL}, itertools.repeat("and again ")
    assert (await asyncio.wait_for(bench.run("hi"), 30)).finished.answer == "and again […]"


async def test_calls_that_share_their_opening_keep_one_sequence_between_them(bench, hub, engine):
    hub.offers = {app.STAND_IN_MODEL}
    answers = {(await bench.run(f"hi {n}", "react", chat=str(n))).finished.answer for n in range(5)}
    assert (answers, engine.kept, engine.loads) == ({"Hello"}, 1, 1)


async def test_where_every_sequence_is_kept_the_model_is_loaded_afresh(bench, hub, engine, monkeypatch):
    hub.offers, engine.shows_the_end = {app.STAND_IN_MODEL}, False
    monkeypatch.setattr(generator, "MAX_KEPT_TOKENS", 1)
    answers = {(await bench.run(f"hi {n}", "react", chat=str(n))).finished.answer for n in range(3)}
    assert (answers, engine.kept, engine.loads) == ({"Hello"}, 1, 3)


def test_a_model_is_downloaded_once_unless_the_download_was_interrupted(hub):
    hub.offers = {"some/model"}
    folder = download.fetch("some/model")
    assert (download.fetch("some/model"), download.fetch(str(folder)), len(hub.downloads)) == (folder, folder, 1)
    (folder / "model.safetensors").unlink()
    download.fetch("some/model")
    assert len(hub.downloads) == 2


async def test_a_call_with_no_tools_gets_examples_that_show_no_protocol(bench, hub, engine):
    hub.offers = {app.STAND_IN_MODEL}
    run = await bench.run("hi", "direct")
    _, *examples, request = run.prompt(run.last(ModelCalled))
    assert request.text == "hi" and examples
    assert not any("Action:" in message.text or "Final Answer:" in message.text for message in examples)
