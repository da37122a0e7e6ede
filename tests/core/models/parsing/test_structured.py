import random

import pytest

from core.models.parsing.structured import Decision, RawStep, read_decision, read_route, read_steps, read_verdict
from core.paradigms.registry import PARADIGMS

PLAN = '[{"step": "Find it"}, {"step": "Add up"}]'


@pytest.mark.parametrize(
    "text",
    [
        PLAN,
        f"Sure, as in [1]:\n```json\n{PLAN}\n```\n1. A note",
        f'{{"steps": {PLAN}}}',
        f'{{"plan": {{"steps": {PLAN}}}}}',
        f'<think>["Guess"]</think>{PLAN}',
        f'<think>["Guess"], or rather {PLAN}</think>Done.',
        f'The shape is [{{"step": "…"}}], so: {PLAN}',
        '["Find it", "Add up",]',
        "[{step: 'Find it'}, {step: 'Add up'}",
        '{"step": "Find it"}\n{"step": "Add up"}',
        '[{"step": 1, "description": "Find it"}, {"step": 2, "description": "Add up"}]',
        'Using ["search"]:\n1. **Find** it\n   1. a detail\n2) Add up\n1.5 million is the guess',
        "**Step 1:** Find it\n**Step 2:** Add up",
        "一、Find it\n二、Add up",
        "第一步：Find it\n第2步：Add up",
        "步骤1：Find it\n（2）Add up",
        "① Find it\n② Add up",
    ],
)
def test_plans_are_read_in_many_forms(text):
    assert [step.step for step in read_steps(text)] == ["Find it", "Add up"]


def test_a_step_keeps_what_was_given_and_what_was_not():
    text = """[{"id": 1, "step": "Find", "tool_hint": "search", "depends_on": [], "arguments": {"query": "x"}},
               {"id": "b", "step": "Add", "tool_hint": null, "depends_on": [1, "9"], "arguments": {}},
               {"step": "Check", "depends_on": 0, "arguments": "2+2"}, {"step": ""}]"""
    assert read_steps(text) == [
        RawStep("1", "Find", "search", (), {"query": "x"}),
        RawStep("b", "Add", "", ("1", "9"), None),
        RawStep(None, "Check", "", ("0",), "2+2"),
        RawStep(None, "", "", None, None),
    ]


def test_repaired_arguments_are_not_run():
    (step,) = read_steps('[{"step": "Multiply", "tool_hint": "calculator", "arguments": {"expression": 2*3}}]')
    assert (step.tool_hint, step.arguments) == ("calculator", None)


@pytest.mark.parametrize("text", ["", "I cannot plan that.", "[1, 2]", '{"error": "no"}', '[{"step": "…"}]'])
def test_what_holds_no_plan_is_unreadable(text):
    assert read_steps(text) is None


@pytest.mark.parametrize(
    ("text", "decision"),
    [
        ('Fine. {"action": "Continue"}', Decision("continue", [], "")),
        ("continue.", Decision("continue", [], "")),
        ('{"action": "stop", "reason": "No data"}', Decision("stop", [], "No data")),
        ('{"action": "adjust", "steps": ["Ask"]}', Decision("adjust", [RawStep(None, "Ask", "", None, None)], "")),
        ('{"action": "adjust"}', None),
        ('{"action": "continue|adjust|stop"}', None),
        ("Do not stop now", None),
    ],
)
def test_decisions(text, decision):
    assert read_decision(text) == decision


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ('{"score": 8, "reason": "Clear"}', (8, "Clear")),
        ('```json\n{"Score": "7.5/10", "reason": "Clear"}\n```', (7.5, "Clear")),
        ('{"score": 0}', (0, "")),
        ('{"score": 6, "reason": "Too lo', (6, "Too lo")),
        ('{"score"：6，"reason"："太长"}', (6, "太长")),
        ('<think>{"score": 3, "reason": "Thin"}</think>', (3, "Thin")),
        ('<think>{"score": 9}</think>Score: 3', (3, "")),
        ('{"score": 0-10, "reason": "…"}\n{"score": 4, "reason": "Thin"}', (4, "Thin")),
        ('It says {"score": 10}, but {"score": 2, "reason": "Wrong"}', (2, "Wrong")),
        ("8/10. Clear", (8, "Clear")),
        ("**Score:** 8\n**Reason:** Clear", (8, "Clear")),
        ("评分：8分，理由：清楚", (8, "清楚")),
        ("Only 7/10 items.\nScore: 4", (4, "Only 7/10 items.")),
        ("9", (9, "")),
    ],
)
def test_verdicts_are_read_in_many_forms(text, verdict):
    assert read_verdict(text) == verdict


@pytest.mark.parametrize(
    "text",
    [
        *(f'{{"score": {score}, "reason": "3/10"}}' for score in ("85", "-1", "true", "NaN", "null", "0-10", "[8]")),
        *("", "Looks good!", "Score: 0-10", "Score: 85", "Score: 4/5", "9/10 of it is false", "Due 8/10/2030"),
    ],
)
def test_a_verdict_without_a_usable_score_is_unreadable(text):
    assert read_verdict(text) is None


@pytest.mark.parametrize(
    ("text", "route"),
    [
        ('I pick {"route": "Plan"}', "plan"),
        ('{"route": "combined"}', "deep"),
        ("Route: `react`", "react"),
        ('{"route": "<mode>"}', None),
        ('{"route": "auto"}', None),
        ("plan or react", None),
    ],
)
def test_routes(text, route):
    assert read_route(text, PARADIGMS) == route


PIECES = [
    *('{"step":', '{"steps":', '{"score":', '{"action":', '{"route":', '"adjust"', '"depends_on":', '"id":', "null"),
    *("<think>", "</think>", "Score:", "1e999", "\n1. ", "/10", "\ud83d", "true", '"a"'),
    *"\n []{},\"'\\8字",
]


def read_every_way(text):
    read_steps(text)
    read_decision(text)
    assert 0 <= (read_verdict(text) or (0, ""))[0] <= 10
    assert read_route(text, PARADIGMS) in (None, "direct", "react", "plan", "reflect", "deep")


@pytest.mark.filterwarnings("ignore:.*invalid escape")
def test_no_jumble_makes_a_reader_raise():
    chance = random.Random(1)
    for _ in range(1500):
        read_every_way("".join(chance.choices(PIECES, k=chance.randrange(14))))


@pytest.mark.parametrize("size", [3000, 200_000])
@pytest.mark.parametrize("piece", ["[", '{"steps":[', " ", "9", "{ //", '["\\', "1. a\n"])
def test_huge_and_deep_replies_are_read(piece, size):
    read_every_way(piece * (size // len(piece)))
