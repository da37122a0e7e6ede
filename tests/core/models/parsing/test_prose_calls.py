import json
import random

import pytest

from core.domain.messages import Reply
from core.models.tool_protocol import previewed, read_reply

TOOLS = ("sql", "search", "calculator")
QUERY = {"query": "SELECT count(*) FROM t WHERE a = '}'"}
CALL = json.dumps({"name": "sql", "arguments": QUERY})
FORMS = [
    CALL,
    f"```json\n{CALL}\n```",
    f"<tool_call>\n{CALL}\n</tool_call>",
    f"[{CALL}]",
    CALL.replace("arguments", "parameters"),
    json.dumps({"arguments": QUERY, "name": "sql"}, indent=2),
    json.dumps({"type": "function", "function": {"name": "sql", "arguments": json.dumps(QUERY)}}),
    f'sql(query="{QUERY["query"]}")',
    f'```python\nsql(query="{QUERY["query"]}")\n```',
]
LEADS = ["", "I will count the rows.\n", "我来查一下：\n\n", "Final Answer: ", "Thought: count them.\n", "One moment. "]
both_protocols = pytest.mark.parametrize("as_text", [False, True])


def read(text, as_text, offered=True):
    return read_reply(Reply(text), as_text, TOOLS, "abc123def", offered=offered)


def calls(turn):
    return [(call.name, call.arguments) for call in turn.message.calls]


@both_protocols
@pytest.mark.parametrize("lead", LEADS)
@pytest.mark.parametrize("form", FORMS)
def test_a_call_in_prose_is_run_if_tools_were_offered_and_is_never_an_answer(as_text, lead, form):
    turn = read(lead + form, as_text)
    assert turn.answer == "" and [name for name, _ in calls(turn)] == ["sql"]
    assert QUERY["query"] in str(calls(turn)[0][1]).replace("\\", "")
    unoffered = read(lead + form, as_text, offered=False)
    assert (unoffered.answer, calls(unoffered)) == ("", [])


@both_protocols
def test_each_call_of_a_list_is_run_under_its_own_id(as_text):
    turn = read(f'Both at once.\n[{CALL}, {{"name": "search", "arguments": {{"query": "x"}}}}]', as_text)
    assert calls(turn) == [("sql", QUERY), ("search", {"query": "x"})] and turn.message.text == "Both at once."
    assert len({call.id for call in turn.message.calls}) == 2


@both_protocols
@pytest.mark.parametrize(
    "text",
    [
        'Counting.\n{"name": "run_query", "arguments": {"query": "x"}}',
        'Let me count.\n```json\n{"name": "run_query", "parameters": {"query": "x"}}\n```',
        'Counting.\n<tool_call>{"name": "run_query", "arguments": {}}</tool_call>',
        "Counting.\n<tool_call>\n<function=sql>\n<parameter=query>SELECT 1",
        'Counting.\n{"name": "sql", "arguments": {"query": SELECT 1}}',
    ],
)
def test_a_malformed_call_or_one_of_an_unknown_tool_is_no_answer(as_text, text):
    assert read(text, as_text).answer == ""


@both_protocols
@pytest.mark.parametrize(
    "text",
    [
        'The record is {"name": "Ann", "age": 3}.',
        'Your favourite: {"name": "sql", "year": 1974}',
        'The settings:\n{"name": "resnet", "parameters": {"depth": 50}}',
        'A function call has this form:\n```json\n{"name": "get_weather", "arguments": {"city": "Oslo"}}\n```',
        'Its definition: {"name": "sql", "description": "Runs a query.", "parameters": {"type": "object"}}',
        "```python\ndef search(items):\n    return items\n\nsearch([1])\n```",
        'Try this:\n```python\nimport re\nsearch("a", "b")\n```',
        "Call it as\nsearch(items, target)",
        'Use this:\nprint("hello")',
        "Qwen wraps its calls in `<tool_call>` tags.",
        "Llama writes `<function=sql>` and DeepSeek `<｜tool▁calls▁begin｜>`.",
        'The format:\n```xml\n<function_calls><invoke name="sql"></invoke></function_calls>\n```',
        'I ran sql(query="SELECT 1") and got 1.',
        'The total came from `sql(query="SELECT 1")`.',
        '`search(query="x")` looks a thing up.',
        'Let me know if you want search(query="x") run again.',
        '我调用了 sql(query="SELECT 1")，结果是 1。',
        'For example:\n{"tool": "sql", "query": "SELECT 1"}',
        'Use this:\n```python\nprint(search(query="x"))\n```',
        '```python\nrows = spark.sql(query="SELECT 1")\nprint(search(query="x"))\n```',
        '{"search": {"enabled": true}}',
        '{"tool": "hammer", "price": 3}',
    ],
)
def test_json_or_code_that_is_no_call_stays_the_answer(as_text, text):
    assert read(text, as_text).answer == text


@both_protocols
@pytest.mark.parametrize("lead", LEADS)
@pytest.mark.parametrize(
    "form",
    [
        '<function=sql>{"query":"SELECT 1"}</function>',
        "<function=sql><parameter=query>SELECT 1</parameter></function>",
        '[TOOL_CALLS]sql[ARGS]{"query":"SELECT 1"}',
        '<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>sql\n```json\n{"query":"SELECT 1"}\n```',
        '<|channel|>commentary to=functions.sql <|constrain|>json<|message|>{"query":"SELECT 1"}',
        '<function_calls><invoke name="sql"><parameter name="query">SELECT 1</parameter></invoke></function_calls>',
        '{"tool":"sql","query":"SELECT 1"}',
        '{"name":"sql","query":"SELECT 1"}',
        '{"sql":{"query":"SELECT 1"}}',
        'sql\n{"query": "SELECT 1"}',
        'functions.sql({"query":"SELECT 1"})',
        '```tool_code\nprint(sql(query="SELECT 1"))\n```',
        '[sql(query="SELECT 1"), sql(query="SELECT 2")]',
        '我来调用 sql(query="SELECT 1")',
        '我来调用sql(query="SELECT 1")',
        'I will call sql(query="SELECT 1") to get it.',
    ],
)
def test_a_call_in_any_other_notation_is_neither_an_answer_nor_a_preview(as_text, lead, form):
    assert read(lead + form, as_text).answer == ""
    shown = []
    for size in range(len(lead + form) + 1):
        previewed(shown.append, as_text, TOOLS)((lead + form)[:size])
    assert not any("SELECT" in draft for draft in shown)


def test_no_call_is_an_answer_or_a_preview_wherever_it_is_cut():
    rng = random.Random(7)
    for _ in range(400):
        lead, form, as_text = rng.choice(LEADS), rng.choice(FORMS), rng.random() < 0.5
        text = lead + form + rng.choice(["", "\n", "\nThat will give the count."])
        named = len(lead) + form.index("sql") + len("sql(")
        cut = text[: rng.randint(named, len(text))]
        turn = read(cut, as_text)
        assert turn.answer == "", cut
        assert all(QUERY["query"] in str(given).replace("\\", "") for _, given in calls(turn)), cut

        shown = []
        preview = previewed(shown.append, as_text, TOOLS)
        for size in range(1, len(text), 3):
            preview(text[:size])
        assert not any("SELECT" in draft or "{" in draft or "<tool" in draft for draft in shown), text
