"""`thrice eval` with files, and `--model`."""

import json
from pathlib import Path

import pytest

from bot.settings import load_settings
from tests.command import thrice
from tests.fakes.openai_server import Fail, call, text_in

TOTAL = "SELECT sum(amount) AS total FROM sales"


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, encoding="utf-8")


def write_rows(*rows):
    write("set/rows.jsonl", "\n".join(json.dumps({"question": "Total?", "answer": 5} | row) for row in rows))
    return "set/rows.jsonl"


def stored(name):
    return list(Path("data").rglob(name))


def sum_the_table(body):
    last = body["messages"][-1]
    return text_in(last).split()[-1] if last["role"] == "tool" else call("sql", query=TOTAL)


async def test_each_row_sees_its_own_files_and_the_user_keeps_theirs(configure, ai):
    for folder, amount in (("mine", 9), ("set/a", 5), ("set/b", 7)):
        write(f"{folder}/sales.csv", f"shop,amount\nNorth,{amount}\n")
    query = json.dumps({"query": TOTAL})
    await thrice("tool", "sql", query, "--file", "mine/sales.csv")
    ai.respond = sum_the_table
    rows = write_rows({"files": ["a/sales.csv"]}, {"files": ["b/sales.csv"], "answer": 7}, {"files": "a/sales.csv"})
    result = await thrice("eval", rows, "--mode", "react", "--json")
    assert result.json["modes"]["react"]["correct"] == 3
    assert (await thrice("tool", "sql", query)).out == "total\n9\n"
    assert len(stored("sales.csv")) == 1


async def test_more_files_than_a_chat_keeps(configure, ai):
    for number in range(22):
        write(f"set/note{number}.txt", f"The code word is word{number}x.")
    ai.respond = lambda _: "5"
    rows = write_rows(*({"files": [f"note{number}.txt"]} for number in range(22)), {})
    assert (await thrice("eval", rows, "--mode", "direct")).code == 0
    seen = [[number for number in range(22) if f"word{number}x" in str(body)] for body in ai.requests]
    assert seen == [*([number] for number in range(22)), []]


@pytest.mark.parametrize(("files", "named"), [(["gone.csv"], "gone.csv"), (["bad.xlsx"], "bad.xlsx"), ([{}], "files")])
async def test_a_bad_file_is_named_with_its_line_before_any_call(configure, ai, files, named):
    write("set/bad.xlsx", "")
    result = await thrice("eval", write_rows({}, {"files": files}))
    assert result.code != 0 and "line 2" in result.err and named in result.err and not ai.requests


async def test_each_model_gets_an_arm_for_each_mode(configure, ai):
    ai.respond = lambda body: "5" if body["model"] == "good" else "6"
    models = ("--model", "good", "--model", "bad")
    result = await thrice("eval", write_rows({}), "--mode", "direct", "--mode", "react", *models, "--json")
    correct = {name: score["correct"] for name, score in result.json["modes"].items()}
    assert correct == {"good/direct": 1, "good/react": 1, "bad/direct": 0, "bad/react": 0}
    alone = await thrice("eval", write_rows({}), "--mode", "direct", "--model", "good", "--json")
    assert list(alone.json["modes"]) == ["direct"]


async def test_an_unknown_model_does_not_cost_the_scores_before_it(configure, ai):
    configure(model_fallback="good")
    ai.respond = lambda body: "5" if body["model"] == "good" else Fail(404, "no such model")
    result = await thrice("eval", write_rows({}), "--mode", "direct", "--model", "good", "--model", "typo")
    assert result.code == 1 and "good/direct" in result.out and "typo" not in result.out


async def test_ask_uses_the_named_model_in_every_role(configure, ai):
    ai.respond = lambda _: '{"score": 9}'
    await thrice("ask", "--mode", "reflect", "--model", "mine", "Write a line.")
    assert len(ai.requests) > 1 and {body["model"] for body in ai.requests} == {"mine"}


def test_with_no_endpoint_the_name_is_a_local_model():
    assert load_settings().with_model("owner/repo").local_model == "owner/repo"
