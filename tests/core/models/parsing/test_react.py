import random

import pytest

from core.models.parsing.react import Action, Final, Unreadable, answer_so_far, read_native, read_turn

TOOLS = ("search", "calculator")
QUIZ = "A quiz:\nQuestion: 2+2?\nAnswer: 4\nQuestion: 3+3?\nAnswer: 6"
PLAIN_TEXTS = [
    "Otters hold hands.",
    QUIZ,
    "Answer: A\nAnswer: C",
    "Minutes\nAction: Mei sends the deck\nAction: search for a new vendor",
    "Minutes\nAction: Mei (by Friday)",
    "会议纪要\n行动：小王发送文件",
    "Action items:\n- book a room",
    '{"name": "Mei", "action": "run"}',
    "print(1)",
    "items[0]",
    "list[int]",
    "class Move:\n    action: str\n    answer: int",
    "```yaml\naction: build\nthought: none\n```",
    "```\naction: build\n```",
    "    x = 1\n    y = 2",
    "One line\r\nand another",
]


@pytest.mark.parametrize(
    ("text", "tool", "given"),
    [
        ('Action: tides\nAction Input: {"port": "Hull"}\nOne moment.', "tides", {"port": "Hull"}),
        ("Action: tides\nAction Input: {'port': 'a}b'}", "tides", {"port": "a}b"}),
        ('**Action 2:** `tides`\r\n**Action Input 2**: "Hull"', "tides", "Hull"),
        ("思考：查潮汐。\n行动：潮汐\n行动输入：厦门", "潮汐", "厦门"),
        ("I will check.\naction: tides\naction input: Hull", "tides", "Hull"),
        ("I will check.\nAction: current_time", "current_time", ""),
        ("Thought: Check. Action: tides Action Input: Hull", "tides", "Hull"),
        ("Action: tides(port)\nAction Input: Hull", "tides", "Hull"),
        ("Action: Calc[max([1, 2])], Calc[3]", "Calc", "max([1, 2])"),
        ("Action: Search[Moore's law]", "Search", "Moore's law"),
        ("Action: calculator(2+3)*4", "calculator", "(2+3)*4"),
        ('Action: refund("A)1", "late")', "refund", '"A)1", "late"'),
        ('Action: tides\n{"port": "Hull"}', "tides", {"port": "Hull"}),
        ('Action:\n```json\n{"action": "tides", "action_input": "Hull"}\n```', "tides", "Hull"),
        ('```json\n{"name": "tides", "arguments": {"port": "Hull"}}\n```', "tides", {"port": "Hull"}),
        ('Wait. <tool_call>\n{"name": "tides", "arguments": {"n": 1}}\n</tool_call>', "tides", {"n": 1}),
        ("Sure:\n```\nThought: Check.\nAction: tides\nAction Input: Hull\n```\nDone.", "tides", "Hull"),
        ("Action: python\nAction Input:\n```python\nAction: str\nprint(1)\n```", "python", "Action: str\nprint(1)"),
        ("Action: python\nAction Input: class A:\n  action: str", "python", "class A:\n  action: str"),
        ("Action: sql\nAction Input: SELECT 1\nFROM t\nObservation: 1", "sql", "SELECT 1\nFROM t"),
        ("Tides[Hull]", "Tides", "Hull"),
        ("Thought: Check.\nTides[Hull]", "Tides", "Hull"),
        ("<think>Final Answer: noon</think>Action: Tides[Hull]", "Tides", "Hull"),
    ],
)
def test_actions_are_read_in_many_forms(text, tool, given):
    turn = read_turn(text)
    assert isinstance(turn, Action)
    assert (turn.tool, turn.input) == (tool, given)


def test_an_invented_observation_and_answer_are_dropped():
    text = "Thought: Check.\nAction: tides\nAction Input: Hull\nObservation: noon\nFinal Answer: At noon."
    assert read_turn(text) == Action("tides", "Hull", "Check.")


def test_a_thought_after_an_echoed_question_is_no_answer():
    assert read_turn("Question: When is high tide?\nThought: I should look.") == Unreadable("no_action")


def test_arguments_are_never_repaired():
    assert read_turn('Action: calculator\nAction Input: {"expression": 2*3}').input == '{"expression": 2*3}'


def test_a_bare_call_is_an_action_only_if_it_names_a_tool():
    assert read_turn("Calculator(2+2)", TOOLS) == Action("Calculator", "2+2", "")
    assert read_turn("print(2+2)", TOOLS) == Final("print(2+2)")


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("Thought: Known.\nAnswer: Lima", "Lima"),
        ("Answer: Lima", "Lima"),
        ("Thought: Known. Final Answer: Lima", "Lima"),
        ("So it is.\n**Final Answer: Lima**", "Lima"),
        ("**最终答案：** **利马**", "**利马**"),
        ("Finish[Lima]", "Lima"),
        (f"Action: Finish[{QUIZ}\nObservation: easy]", f"{QUIZ}\nObservation: easy"),
        ("Action: finish[in (0, 1] only]", "in (0, 1] only"),
        ("Action: Final Answer\nAction Input: Lima", "Lima"),
        ('Action: Final Answer\nAction Input: {"answer": "Lima"}', "Lima"),
        ('{"action": "Final Answer", "action_input": "Lima"}', "Lima"),
        ("Thought: Easy.\nAction: None\nFinal Answer: Lima", "Lima"),
        ("Thought: Hm.\nAnswer: Cusco?\nFinal Answer: Lima", "Lima"),
        ("```text\nThought: Easy.\nFinal Answer: Lima\n```", "Lima"),
        ("Final Answer: Lima\nFinal Answer: Lima", "Lima"),
        ("Final Answer: Lima\nQuestion: And Chile?\nThought: Look.\nAction: Search[Chile]", "Lima"),
        ("Final Answer: Lima\nObservation: right\nThought: Good.", "Lima"),
    ],
)
def test_final_answers_are_read_in_many_forms(text, answer):
    assert read_turn(text) == Final(answer)


@pytest.mark.parametrize(
    "answer", [*PLAIN_TEXTS[:14], "Log\nObservation: it turned blue", "Like so:\n```\nThought: a\nAction: B[c]\n```"]
)
def test_an_answer_keeps_lines_that_only_look_like_labels(answer):
    assert read_turn(f"Thought: Ready.\nFinal Answer:\n{answer}") == Final(answer)


@pytest.mark.parametrize("text", PLAIN_TEXTS)
def test_unlabelled_text_is_the_answer_unchanged(text):
    assert read_turn(text) == read_native(text, TOOLS) == Final(text)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (" \n", "empty"),
        ("<think>still thinking", "empty"),
        ("Thought: Done.\nFinal Answer:", "empty"),
        ("Thought: I should look.", "no_action"),
        ("Thought: No tool fits.\nAction: N/A", "no_action"),
        ("Action: None\nAction Input: None", "no_action"),
        ('Action: sql\nAction Input: {"query": "DELETE FROM t', "cut_off"),
        ('Action: search\nAction Input: "tallest', "cut_off"),
        ("Action: Search[tallest", "cut_off"),
        ("Action: python\nAction Input:\n```python\nx =", "cut_off"),
        ('<tool_call>{"name": "search", "argu', "cut_off"),
    ],
)
def test_unreadable_turns_name_their_problem(text, problem):
    assert read_turn(text) == read_native(text, TOOLS) == Unreadable(problem)


@pytest.mark.parametrize(
    "text",
    [
        "Action: Mei sends the deck\nDue: Friday",
        "The format is:\nAction: lookup\nAction Input: words",
        "Six sevens.\nFinal Answer: 42",
        "Answer: 42",
        "Tides[Hull]",
    ],
)
def test_native_content_stays_whole_unless_it_is_clearly_the_protocol(text):
    assert read_native(text, TOOLS) == Final(text)


def test_native_content_in_the_protocol_is_read_as_such():
    assert read_native("Thought: Easy.\nFinal Answer: 42", ()) == Final("42")
    assert read_native("Let me see.\nAction: SEARCH\nAction Input: tides", TOOLS) == Action("SEARCH", "tides", "")
    assert read_native('Let me see.\nAction: search\nAction Input: {"q', TOOLS) == Unreadable("cut_off")


def test_a_stream_shows_only_its_final_answer():
    text = "<think>Final Answer: no</think>Thought: Easy.\n**Final Answer:** Lima it is"
    shown = [answer_so_far(text[:size]) for size in range(len(text) + 1)]
    assert all("Lima it is".startswith(part) for part in shown)
    assert shown[-1] == "Lima it is"
    assert answer_so_far("Action: Search[Peru]\nObservation: x\nFinal Answer: Lima") == ""


PIECES = [
    *("Thought:", "Action:", "Action: a", "Action Input:", "Final Answer:", "Answer:", "Observation:", "Finish"),
    *("<tool_call>", "<think>", "</think>", "```", "**", '{"name":', "search", "\ud83d", "\0", ". ", "\n"),
    *"\n []{}()\"'\\`1字",
]


def read_every_way(text):
    assert isinstance(read_turn(text, TOOLS), Action | Final | Unreadable)
    assert isinstance(read_native(text, TOOLS), Action | Final | Unreadable)
    assert isinstance(answer_so_far(text), str)


def test_no_jumble_makes_a_reader_raise():
    chance = random.Random(1)
    for _ in range(3000):
        read_every_way("".join(chance.choices(PIECES, k=chance.randrange(14))))


@pytest.mark.parametrize("opening", ["", "Action: a\nAction Input: {'a': ", "Action: a("])
@pytest.mark.parametrize("piece", ["[", '{"a":', " ", "\nAction: a b", '\\"'])
def test_huge_and_deep_replies_are_read(opening, piece):
    read_every_way(opening + piece * (200_000 // len(piece)) + "}")


def test_an_example_of_the_protocol_in_a_native_answer_is_not_run():
    block = "```\nThought: I need a sum.\nAction: calculator\nAction Input: 1+1\n```"
    explained = f"ReAct looks like this:\n{block}\nThe program then runs the tool."
    assert read_native(explained, TOOLS) == Final(explained)
    assert isinstance(read_native(f"I will work it out.\n{block}", TOOLS), Action)
