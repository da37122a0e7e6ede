"""Cards and trace pages are edited in place, so each has to be one message whatever the run holds."""

import random

import pytest

from bot.telegram.outbound.formatting import render
from bot.views import trace
from bot.views.progress import card
from bot.views.translator import Translator
from core.domain import events
from core.domain.records import Request, RunRecord
from core.domain.trajectory import Trajectory
from core.languages import languages
from tests.fakes.telegram_rules import accept_text

ALPHABETS = ("😀", "👨‍👩‍👧", "汉字，", "a ", "*_`[<", "\n\r\t x", "\x00\u202e\u200b")


def odd_run(rng):
    alphabet = rng.choice([*ALPHABETS, "".join(ALPHABETS)])

    def text():
        return "".join(rng.choices(alphabet, k=rng.choice([0, 1, 60, 200, 200, 2500])))

    def happening(n):
        key = rng.choice([f"tool{n}", f"plan1/step{rng.randint(1, 8)}/tool{n}"])
        tool = events.ToolStarted(text(), rng.choice([text(), {text(): [text()]}]), text(), False, "", key=key)
        steps = tuple(events.Step(step, text(), arguments=rng.choice([None, {}])) for step in range(1, 9))
        return rng.choice(
            [
                [tool],
                [tool, events.ToolFinished(tool.tool, rng.choice(["ok", "failed", "unknown"]), text(), key=key)],
                [events.Planned(n, steps), events.StepChanged(rng.randint(1, 8), "done", text())],
                [events.Replanned("adjust", text()), events.Reflected(text(), n)],
                [events.Drafted(n, text()), events.Judged(n, rng.choice([None, 7.5]), text(), False)],
                [events.Asked("question", text(), key=key), events.Answered("replied", text(), text())],
            ]
        )

    lessons = tuple(events.Lesson(n, text(), 10**9 + n, "1") for n in range(3))
    history = [events.Prepared((), lessons, "", (), events.Limits(), False), events.Routed("plan", "moved_up_loop")]
    history += [event for n in range(rng.choice([0, 3, 25])) for event in happening(n)]
    history += rng.choice([[], [events.Finished(text(), "max_steps", at=1e6)]])
    request = Request(text=text(), quote=text(), chat="1", user="1")
    return Trajectory(RunRecord(10**9, request, "running", "", 0, "plan", "", 0, 0), history)


def assert_one_message(screen):
    (part,) = render(screen.spans)
    accept_text({"text": part.text, "entities": list(part.entities)})


@pytest.mark.parametrize("language", languages())
def test_cards_and_trace_pages_of_odd_runs_fit_one_message(language):
    rng, t = random.Random(language), Translator(language)
    for _ in range(40):
        run = odd_run(rng)
        assert_one_message(card(run, t))
        for number in (1, 2, rng.randint(3, 20), 10**6):
            assert_one_message(trace.page(run, number, t))
