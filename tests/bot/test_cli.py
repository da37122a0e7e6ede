import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.command import ROOT, thrice
from tests.fakes.openai_server import Fail, call

pytestmark = pytest.mark.usefixtures("configure")

REFUND = call("refund", order_id="A1", amount=5)
ESCAPES = "a\x1b[2Jb\x9b31mc\x1b]0;title\x07d\re"


def write(name, text, encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return name


def rows(*pairs):
    return write("rows.jsonl", "\n".join(json.dumps({"question": q, "answer": a}) for q, a in pairs))


async def learn_a_lesson(ai):
    ai.script("executor", "A flask.", "A steel flask.")
    ai.script("evaluator", '{"score": 3, "reason": "No material."}', '{"score": 9, "reason": "Fine."}')
    ai.script("reflector", "Name the material of a thermos flask.")
    await thrice("ask", "--mode", "reflect", "Describe a thermos flask")


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "bot", "--help"]
    done = subprocess.run(command, env={**os.environ, "PYTHONPATH": str(ROOT)}, capture_output=True, encoding="utf-8")
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "eval" in done.stdout and "typer" in imported
    assert not imported & {"openai", "telegram", "pydantic", "aiosqlite", "mistralrs", "prompt_toolkit"}
    assert {name for name in imported if name.startswith("core")} <= {
        "core",
        "core.paradigms",
        "core.paradigms.registry",
    }


async def test_ask_prints_the_answer_alone_and_the_steps_on_stderr(ai):
    ai.script("executor", call("calculator", expression="(3 + 5) * 12"), "等于 96")
    result = await thrice("ask", "(3 + 5) * 12", "等于多少")
    assert (result.code, result.out) == (0, "等于 96\n")
    assert "Calculating: (3 + 5) * 12 → 96" in result.err


async def test_ask_json_has_the_public_fields(ai):
    ai.script("executor", call("calculator", expression="1+1"), "2")
    result = (await thrice("ask", "--json", "--mode", "React", "1+1")).json
    assert result.pop("tokens") > 0 and result.pop("seconds") >= 0
    assert result == {
        **{"run": 1, "mode": "react", "reason": "as you asked", "answer": "2", "stop_reason": "done"},
        **{"model_calls": 2, "tool_calls": 1, "unverified": [], "notices": [], "files": []},
    }


async def test_what_a_tool_prints_stays_out_of_the_json(ai, configure):
    source = "from core import tool\nprint('loading')\n@tool\ndef noisy() -> str:\n    print('noise')\n    return 'ok'"
    configure(tool_files=write("noisy.py", source))
    ai.script("executor", call("noisy"), "Done.")
    result = await thrice("ask", "--json", "--mode", "react", "go")
    assert result.json["answer"] == "Done." and "noise" in result.err


async def test_one_ask_knows_nothing_of_the_last(ai):
    ai.script("executor", "Noted.", "No idea.")
    await thrice("ask", "--mode", "direct", "The code word is walnut")
    await thrice("ask", "Which was it?")
    assert "walnut" not in json.dumps(ai.requests[1])


@pytest.mark.parametrize(
    "arguments", [["ask"], ["ask", " "], ["ask", "--mode", "fast", "hi"], ["trace", "0"], ["route", "absent"], ["fly"]]
)
async def test_bad_usage_exits_with_2(arguments):
    result = await thrice(*arguments)
    assert (result.code, result.out) == (2, "") and "Traceback" not in result.err


@pytest.mark.parametrize(
    ("typed", "approved"), [("y\n", True), ("/1\r\n", True), ("是", True), ("n\n", False), ("\n", False), ("", False)]
)
async def test_only_a_yes_on_stdin_approves(ai, shop, typed, approved):
    ai.script("executor", REFUND, "Refunded.")
    result = await thrice("ask", "--json", "--mode", "react", "refund A1", stdin=typed)
    assert "order_id: A1" in result.err
    expected = (0, "done", ["refund A1 5"]) if approved else (1, "rejected", [])
    assert (result.code, result.json["stop_reason"], shop.ledger) == expected


async def test_one_yes_approves_one_effect(ai, shop):
    ai.script("executor", REFUND, call("refund", order_id="B2", amount=7))
    result = await thrice("ask", "--mode", "react", "refund both", stdin="y\n")
    assert (result.code, shop.ledger) == (1, ["refund A1 5"])


@pytest.mark.parametrize(("typed", "reply"), [("\ngreen\n", "green"), ("/2\n", "blue")])
async def test_a_question_is_answered_on_stdin(ai, typed, reply):
    ai.script("executor", call("ask_user", question="Which colour?", options=["red", "blue"]), "Painted.")
    result = await thrice("ask", "--mode", "react", "paint it", stdin=typed)
    assert result.out == "Painted.\n" and "Which colour?" in result.err
    assert ai.requests[-1]["messages"][-1]["content"] == reply


async def test_a_question_with_nobody_to_answer_stops_the_run(ai):
    ai.script("executor", call("ask_user", question="Which colour?"))
    result = await thrice("ask", "--json", "--mode", "react", "paint it")
    assert (result.code, result.json["stop_reason"]) == (1, "stopped")


async def test_an_expired_approval_takes_no_yes(ai, shop, configure):
    configure(wait_timeout=1e-6)
    ai.script("executor", REFUND)
    result = await thrice("ask", "--json", "--mode", "react", "refund A1", stdin="y\n")
    assert (result.code, result.json["stop_reason"], shop.ledger) == (1, "timeout", [])


async def test_escape_sequences_in_model_text_never_reach_the_terminal(ai):
    ai.respond = lambda body: (
        ESCAPES if body["messages"][-1]["role"] == "tool" else [ESCAPES, call("search", query=ESCAPES)]
    )
    results = [await thrice("ask", "--mode", "react", *flags, ESCAPES) for flags in ([], ["--json"])]
    assert results[1].json["answer"].startswith("a\x1b[2Jb\x9b31m")
    results += [await thrice(*command) for command in (["trace"], ["trace", "--json"], ["history"])]
    results += [await thrice("tool", "search", ESCAPES), await thrice("chat", stdin="/react hi\n/trace")]
    for result in results:
        assert "[2Jb" in result.out and not set("\x1b\x9b\x07\r") & set(result.out + result.err)


async def test_a_wrong_key_is_named_and_not_shown(ai, configure):
    wrong = "sk-wrong-9876543210fedcba"
    configure(openai_api_key=wrong)
    ai.key = ""
    ai.script("executor", Fail(401, f"Incorrect API key provided: {wrong}"))
    result = await thrice("ask", "hello")
    assert result.code == 1 and "OPENAI_API_KEY" in result.err and wrong not in result.err
    assert not any(wrong.encode() in file.read_bytes() for file in stored_files())


def stored_files():
    return list(Path("data").iterdir())


async def test_a_wrong_address_is_named(ai, configure):
    configure(openai_base_url=f"{ai.root}/elsewhere")
    result = await thrice("ask", "hello")
    assert result.code == 1 and "OPENAI_BASE_URL" in result.err


async def test_a_wrong_model_is_named_by_the_setting_that_it_came_from(ai):
    ai.script("planner", Fail(404, "The model does not exist", "model_not_found"))
    result = await thrice("ask", "--mode", "plan", "hello")
    assert result.code == 1 and "MODEL_PLANNER" in result.err


async def test_taotoken_settings_are_enough(ai, configure):
    configure(openai_base_url="", openai_api_key="", taotoken_base_url=ai.url, taotoken_api_key=ai.key)
    ai.script("executor", "Hi.")
    assert (await thrice("ask", "hello")).out == "Hi.\n"


@pytest.mark.parametrize(
    ("name", "value"),
    [("MAX_STEPS", "many"), ("TOOLS", "abacus"), ("TOOL_FILES", "absent.py"), ("INSTRUCTIONS_FILE", "absent.md")],
)
async def test_a_bad_setting_exits_with_2(configure, name, value):
    configure(**{name: value})
    result = await thrice("ask", "hello")
    assert result.code == 2 and result.err.startswith(name)


async def test_with_no_model_it_says_how_to_get_one(configure, monkeypatch):
    monkeypatch.setitem(sys.modules, "xllamacpp", None)
    configure(openai_base_url="", openai_api_key="")
    asked, chatted = await thrice("ask", "hello"), await thrice(stdin="hello\n")
    assert (asked.code, chatted.code) == (2, 0)
    assert "OPENAI_BASE_URL" in asked.err and "--extra local" in asked.err and "--extra local" in chatted.out


def make_a_file_of_the_folder():
    Path("data").rename("moved")
    Path("data").touch()


def overwrite_the_header():
    Path("data/thrice.db").write_bytes(b"not a database" * 100)


def overwrite_the_tables():
    with Path("data/thrice.db").open("r+b") as database:
        database.seek(4096)
        database.write(b"\xff" * 4096 * 10)


@pytest.mark.parametrize("harm", [make_a_file_of_the_folder, overwrite_the_header, overwrite_the_tables])
async def test_unusable_data_is_explained_in_one_line(harm):
    await thrice("history")
    harm()
    result = await thrice("ask", "hello")
    assert result.code == 1 and result.err.startswith("DATA_DIR") and result.err.count("\n") == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
async def test_route_gives_a_line_for_each_request(ai, encoding):
    file = write("requests.jsonl", '{"text": "你好"}\r\n\r\n{"id": 2, "text": "What is 4827 * 365?"}\r\n', encoding)
    routes = [json.loads(line) for line in (await thrice("route", file)).out.splitlines()]
    assert [route["mode"] for route in routes] == ["direct", "react"]
    assert all(route["reason"] for route in routes) and not ai.visits


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('{"question": "a", "answer": 1}\n{"question": "b",}', "line 2: not JSON"),
        ('{"question": "a"}', 'line 1: "answer"'),
        ('{"question": "a", "answer": " "}', 'line 1: "answer" is empty'),
        ('["a", "b"]', 'line 1: "question"'),
        ("\n", "is empty"),
    ],
)
async def test_a_bad_file_is_refused_before_any_run(ai, text, complaint):
    result = await thrice("eval", write("rows.jsonl", text))
    assert result.code == 2 and complaint in result.err and not ai.visits


@pytest.mark.parametrize(
    ("arguments", "code", "shown"),
    [
        (["calculator", '{"expression": "0.1 + 0.2"}'], 0, "0.3\n"),
        (["Calculator", "6*7"], 0, "42\n"),
        (["refund", '{"order_id": "A1", "amount": 5}'], 0, "refunded 5"),
        (["calculator", "1/0"], 1, "Error: "),
        (["refund", '{"order_id": '], 1, "Error: Bad arguments"),
        (["ask_user", "Why?"], 1, "Error: "),
        (["abacus"], 2, "There is no tool named abacus"),
    ],
)
async def test_tool_prints_what_the_model_would_see(arguments, code, shown):
    result = await thrice("tool", *arguments)
    assert result.code == code and (result.out or result.err).startswith(shown)


async def test_reviews_say_when_there_is_nothing():
    assert "No runs" in (await thrice("history")).out
    assert "No lessons" in (await thrice("lessons")).out
    missing = await thrice("trace", 7)
    assert missing.code == 2 and "no run 7" in missing.err


async def test_history_trace_and_lessons_show_what_was_stored(ai):
    await learn_a_lesson(ai)
    ai.script("executor", "Hi.")
    await thrice("ask", "hello")
    newest, oldest = (await thrice("history")).out.splitlines()
    assert newest.startswith("#2") and "reflect · done" in oldest and "thermos flask" in oldest
    assert (await thrice("history", "--limit", 1)).out == f"{newest}\n"
    assert "Name the material of a thermos flask. (reflection · from #1 · proven" in (await thrice("lessons")).out
    assert "No material." in (await thrice("trace", 1)).out
    last = (await thrice("trace", "--json")).json
    assert (last["run"], last["request"]["text"], last["events"][-1]["answer"]) == (2, "hello", "Hi.")


async def test_eval_scores_each_mode_and_stores_the_runs(ai):
    ai.script("executor", "It is 1,200.", "5", call("calculator", expression="600*2"), "1200", "0.00001")
    file = rows(("600*2?", 1200), ("1/100000?", 1e-05), ("beyond the limit", "x"))
    modes = (await thrice("eval", file, "--mode", "direct", "--mode", "react", "--limit", 2, "--json")).json["modes"]
    counts = {mode: (score["correct"], score["total"], score["model_calls"]) for mode, score in modes.items()}
    assert counts == {"direct": (1, 2, 2), "react": (2, 2, 3)}
    assert modes["react"]["tokens"] > 0 and modes["react"]["seconds"] >= 0
    assert len((await thrice("history")).out.splitlines()) == 4


@pytest.mark.parametrize("flags", [[], ["--memory", "on"]])
async def test_eval_uses_lessons_only_with_memory_on(ai, flags):
    await learn_a_lesson(ai)
    ai.script("executor", "steel")
    result = await thrice("eval", rows(("Describe a thermos flask", "steel")), "--mode", "direct", *flags)
    assert "1/1" in result.out
    assert ("Name the material" in json.dumps(ai.requests[-1])) == bool(flags)


async def test_eval_learns_nothing_and_runs_no_effect(ai, shop):
    ai.script("executor", REFUND, "Unsure.", "1+1 = 2")
    ai.script("evaluator", '{"score": 3, "reason": "Wrong."}', '{"score": 9, "reason": "Fine."}')
    ai.script("reflector", "Count again.")
    result = await thrice("eval", rows(("1+1: 2 or 3?", 2)), "--mode", "reflect", stdin="y\n")
    assert "1/1" in result.out and not shop.ledger
    assert "No lessons" in (await thrice("lessons")).out


@pytest.mark.parametrize("setting", [{"openai_api_key": "wrong"}, {"daily_tokens": 1}])
async def test_eval_gives_no_score_when_a_setting_is_to_blame(ai, configure, setting):
    configure(**setting)
    ai.respond = lambda body: "1"
    result = await thrice("eval", rows(("a", 1), ("b", 1), ("c", 1)))
    assert (result.code, result.out, len(ai.requests)) == (1, "", 1)
    assert next(iter(setting)).upper() in result.err


async def test_a_log_line_from_inside_a_run_carries_its_number(ai, configure):
    configure(model_fallback="spare")
    ai.script("executor", Fail(404, "model not found"))
    ai.script("spare", "Hi.")
    assert "Run 1: executor failed" in (await thrice("ask", "Hello")).err
