import random

import pytest

from core.models.parsing.thinking import has_lone_closing_tag, visible

MENTIONS = [
    "Qwen writes `<think>` first and `</think>` last.",
    "It ends with `</think>`.",
    "Match ``a ` and <think>`` here.",
    "Like so:\n```xml\n<think>\nplan\n</think>\n```\nDone.",
    "Like so:\n~~~\n</think>\n~~~\nDone.",
    "```\n<think>cut off in a fence",
]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("<think>plan</think>\n\nAnswer", "Answer"),
        ("\n<THINKING>plan</THINKING>Answer", "Answer"),
        ("<think></think>答案", "答案"),
        ("One<think>a</think> two<think>b</think> three", "One two three"),
        ("<think>never closed", ""),
        ("Answer<think>never closed", "Answer"),
        ("plan\n</think>\n\nAnswer", "Answer"),
        ("<think>a</think>more planning</think>Answer", "Answer"),
        ("<think>a stray ` tick</think>Use `x`.", "Use `x`."),
        ("<think>try `x`</think>`y` works", "`y` works"),
        ("<think>```py\nopen fence</think>Answer", "Answer"),
        ("<think>they ask about `</think>`, so explain</think>Answer", "Answer"),
        ("plan:\n```py\nopen fence\n</think>\nAnswer", "Answer"),
        ("a stray ` tick</think>Answer", "Answer"),
        ("I will use ``` fences\n</think>\n```\nx\n```", "```\nx\n```"),
    ],
)
def test_thinking_is_removed(text, shown):
    assert visible(text) == shown


@pytest.mark.parametrize("text", ["", "  indented\n", "1 < 2", "List<T> <thinker>", "ends in <thi", *MENTIONS])
def test_other_text_is_untouched(text):
    assert visible(text) == text
    assert not has_lone_closing_tag(text)


@pytest.mark.parametrize("text", MENTIONS)
def test_a_mention_survives_after_real_thinking_and_its_previews_only_grow(text):
    whole = f"<think>plan</think>{text}"
    assert visible(whole) == text
    for size in range(len(whole) + 1):
        assert text.startswith(visible(whole[:size], partial=True))


@pytest.mark.parametrize("ending", ["<", "<th", "<THINK", "<thinkin", "</", "</thinking"])
def test_a_possible_start_of_a_tag_is_held_back(ending):
    assert visible(f"So {ending}", partial=True) == "So "


def test_text_that_cannot_become_a_tag_is_not_held_back():
    assert visible("1 <2 and <b", partial=True) == "1 <2 and <b"


def test_only_a_closing_tag_with_no_opening_one_is_lone():
    assert has_lone_closing_tag("plan</think>Answer")
    assert not has_lone_closing_tag("<think>plan</think>Answer")
    assert not has_lone_closing_tag("<think>plan</think></think>Answer")


@pytest.mark.parametrize("seed", range(20))
def test_no_prefix_of_a_stream_shows_thinking(seed):
    rng = random.Random(seed)
    said = ["word ", "天气", "\n", "a < b ", " `<think>` ", " `</think>` ", "\n```\n<think>x</think>\n```\n"]
    thought = ["<think>SECRET</think>", "<thinking>SECRET `\n```\n</thinking>"]
    pieces = ["Start ", *rng.choices(said + thought, k=12)]
    text, answer = "".join(pieces), "".join(piece for piece in pieces if piece in said or piece == "Start ")
    assert visible(text) == answer
    for size in range(len(text) + 1):
        assert answer.startswith(visible(text[:size], partial=True))
