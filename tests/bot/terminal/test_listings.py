import json
from pathlib import Path

from tests.command import thrice
from tests.core.workbench import text_of
from tests.fakes.openai_server import Fail


def questions(*answers):
    rows = (
        {"question": f"What is the code of locker {name}?", "answer": answer}
        for name, answer in zip("ABCD", answers, strict=False)
    )
    Path("rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return "rows.jsonl"


async def test_eval_compares_memory_on_and_off_over_repeats_with_intervals(configure, ai):
    ai.respond = lambda body: "77" if "locker code is 77" in text_of(body) else "I do not know."
    await thrice("chat", stdin="/remember Every locker code is 77.\n")
    arguments = (
        "eval",
        questions(77, 77, 77, 5),
        "--mode",
        "direct",
        "--memory",
        "on",
        "--memory",
        "off",
        "--repeats",
        2,
    )
    modes = (await thrice(*arguments, "--json")).json["modes"]
    assert {name: (score["correct"], score["total"]) for name, score in modes.items()} == {
        "direct": (0, 8),
        "direct+memory": (6, 8),
    }
    assert modes["direct+memory"]["interval"] == [0.3006, 0.9544]  # of four questions, however often they are asked
    assert "30%-95%" in (await thrice(*arguments)).out


async def test_history_stats_export_and_html_cover_all_chats(configure, ai):
    ai.script("executor", "Hi.", "No.")
    await thrice("ask", "Hello")
    await thrice("eval", questions(1), "--mode", "react")
    assert [line[:2] for line in (await thrice("history", "locker", "--outcome", "failed")).out.splitlines()] == ["#2"]
    assert "Runs: 2" in (await thrice("stats", "--chart", "stats.png")).out and list(Path().glob("stats.png"))  # noqa: ASYNC240
    assert {mode["mode"] for mode in (await thrice("stats", "--json")).json["modes"]} == {"direct", "react"}
    assert json.loads((await thrice("export")).out.splitlines()[0]) == (await thrice("trace", 1, "--json")).json
    examples = (await thrice("export", "--format", "chat", "--good")).out.splitlines()
    assert [json.loads(line)["messages"][-1]["content"] for line in examples] == ["Hi."]
    assert (await thrice("trace", 1, "--html")).out.lower().startswith("<!doctype html>")


async def test_eval_does_not_stream_until_the_endpoint_demands_it(configure, ai):
    ai.script("executor", "1", Fail(400, "This model only supports stream mode"), "2", "3")
    assert "3/3" in (await thrice("eval", questions(1, 2, 3), "--mode", "direct")).out
    assert ["stream" in body for body in ai.requests] == [False, False, True, True]
