import random

import pytest

from core.models.parsing import repetition
from core.models.parsing.repetition import LoopDetector, without_loop

LINE = "Sales rose in the north.\n"
PARAGRAPH = " ".join(f"word{number * number}" for number in range(150)) + "\n"


@pytest.mark.parametrize("passage", [LINE, "销售额上升了。", PARAGRAPH, "!"], ids=["line", "chinese", "long", "mark"])
def test_a_loop_is_cut_to_its_first_copy(passage):
    assert without_loop("Report:" + passage * (4 + 2000 // len(passage))) == "Report:" + passage


def test_a_loop_with_a_counter_is_cut_too():
    text = "".join(f"Step {number}: check the 12 totals again.\nThey hold.\n" for number in range(1, 200))
    kept = without_loop(text)
    assert text.startswith(kept) and kept.endswith("They hold.") and len(kept) < 800


@pytest.mark.parametrize(
    "text",
    [
        "I will not talk in class.\n" * 50,
        "".join(f"| The northern region's shop {number} | 0 |\n" for number in range(300)),
        "".join(f"Sales in the northern shop {number} were {number * 37 % 101}.\n" for number in range(300)),
        "".join(f"assert the_number_of_items_in(basket_{number}) > 0\n" for number in range(300)),
        ", ".join(map(str, range(3000))),
        PARAGRAPH * 3,
    ],
    ids=["requested", "table", "figures", "code", "counting", "three copies"],
)
def test_regular_text_is_no_loop(text):
    assert without_loop(text) == text


def test_a_model_with_room_may_write_a_long_row_of_zeros_but_not_an_endless_one():
    assert without_loop("0, " * 3000, repetition.LONG_LOOP) == "0, " * 3000
    assert without_loop("0, " * 6000, repetition.LONG_LOOP) == "0, "


def test_watching_a_stream_takes_linear_work(monkeypatch):
    read = []
    monkeypatch.setattr(repetition, "without_loop", lambda text, _: read.append(len(text)) or text)
    detector, rng = LoopDetector(None), random.Random(1)
    assert not any(detector.add(f"{rng.random():.3f}") for _ in range(40_000))
    assert 200_000 < sum(read) < 12 * 200_000
