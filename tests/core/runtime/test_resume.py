"""The standing test: interrupt every mode after every event, resume, and get the same run."""

import asyncio
import json

import pytest

from core.domain.events import Answered, ModelCalled, Steered, ToolFinished
from tests.core.workbench import Workbench, steps, text_of, verdict
from tests.fakes.openai_server import call

PLAN = steps(("Find A", [], "search", {"query": "A"}), ("Find B", []), ("Find C", []), ("Join", [1, 2, 3]))
ADJUSTMENT = json.dumps({"action": "adjust", "steps": [{"step": "Pay back", "depends_on": [1, 3]}]})


def model(body):
    """Keeps no state, and its answers depend on all that it was shown, so any divergence shows in the end."""
    text, results = text_of(body), sum(message["role"] == "tool" for message in body["messages"])
    fingerprint = f"answer A{sum(map(ord, text))}"
    advisers = {"planner": PLAN, "replanner": ADJUSTMENT, "reflector": "Mention the parcel."}
    if body["model"] == "evaluator":
        return verdict(9 if "revised" in text else 4)
    if body["model"] in advisers:
        return advisers[body["model"]]
    if "in no tool result" in text:
        return fingerprint
    if "Your last draft" in text:
        return f"revised {fingerprint}"
    if "tools" not in body:
        return f"{fingerprint} costs $777"
    if "this step: Find" in text:
        return fingerprint if results else call("search", query=text[-1])
    if "12 * 12" in text and "this step" not in text:
        return call("search", query="again")
    turns = {
        0: [call("search", query="x"), call("search", query="y")],
        2: call("ask_user", question="Which order?"),
        3: call("refund", order_id="A1", amount=20),
    }
    return turns.get(results, fingerprint)


async def drive(bench, record):
    while (run := await bench.settled(record)).record.status == "waiting":
        asked = bench.asked[-1]
        await bench.engine.answer(
            asked.wait, Answered("replied", "A1") if asked.about == "question" else Answered("approved")
        )
    return run


async def interrupted(bench, mode, chat, count):
    """Stop everything dead once the run has this many events."""
    reached = asyncio.Event()

    async def freeze(trajectory, event):
        if len(trajectory.events) >= count:
            reached.set()
            await asyncio.Future()

    bench.on_event = freeze
    record = await bench.submit("What is 12 * 12?" if mode == "auto" else "the parcel", mode, chat, approve_plan=True)
    driver = asyncio.create_task(drive(bench, record))
    await asyncio.wait_for(reached.wait(), 60)
    driver.cancel()
    await asyncio.wait([driver])
    await bench.engine.close()
    events = await bench.store.runs.events(record.id)
    await bench.close()
    return record, events


@pytest.mark.parametrize("mode", ["direct", "react", "plan", "reflect", "deep", "auto"])
async def test_every_interruption_gives_the_same_answer_and_repeats_no_finished_call(bench, ai, shop, mode):
    ai.respond, ai.key = model, ""
    text = "What is 12 * 12?" if mode == "auto" else "the parcel"
    whole = await drive(bench, await bench.submit(text, mode, "whole", approve_plan=True))
    assert whole.finished.stop_reason == "done"
    await bench.close()
    refunds = shop.ledger.count("refund A1 20")

    for count in range(1, len(whole.events) + 1):
        record, before = await interrupted(Workbench(), mode, f"cut{count}", count)
        key = f"sk-fake-{count:016}"  # tells this life's requests from any that the last left in flight
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("OPENAI_API_KEY", key)
            await bench.start()
        searches = len(shop.ledger) - shop.ledger.count("refund A1 20")
        run = await drive(bench, record)
        await bench.close()

        assert run.finished.answer == whole.finished.answer, count
        assert sorted((e.key, e.kind) for e in run.events) == sorted((e.key, e.kind) for e in whole.events)
        live = run.events[len(before) :]
        requests = sum(headers["Authorization"].endswith(key) for _, headers in ai.visits)
        assert requests == sum(isinstance(event, ModelCalled) for event in live)
        searched = sum(isinstance(event, ToolFinished) and event.tool == "search" for event in live)
        assert len(shop.ledger) - shop.ledger.count("refund A1 20") == searches + searched
        assert shop.ledger.count("refund A1 20") == refunds * (count + 1)
        assert bench.concluded[-1] == record.id


class Steerer(Workbench):
    """Steers a run once, while its first search is being recorded."""

    async def progress(self, trajectory, event):
        run = trajectory.record.id
        if isinstance(event, ToolFinished) and not await self.store.steers.of(run):
            await self.engine.steering.add(run, Steered("in euros"), f"message:{run}")
        if not isinstance(event, Steered):
            await super().progress(trajectory, event)


def steered_model(body):
    text = text_of(body)
    if body["model"] == "planner":
        return steps(("Find A", [], "search", {"query": "A"}))
    if body["model"] == "replanner":
        added = {"step": "Find B", "tool_hint": "search", "arguments": {"query": "B"}}
        return json.dumps({"action": "adjust", "steps": [added]})
    if body["model"] == "evaluator":
        return verdict(9)
    if "tools" in body and "facts about" not in text:
        return call("search", query="A")
    return f"answer A{sum(map(ord, text))}"


@pytest.mark.parametrize("mode", ["react", "plan", "reflect", "deep"])
async def test_steering_is_seen_once_and_from_the_same_step_after_every_interruption(configure, ai, mode):
    def seen(run):
        return [(c.key, "".join(m.text for m in run.prompt(c)).count("in euros")) for c in run.all(ModelCalled)]

    ai.respond, steerer = steered_model, Steerer()
    whole = await drive(steerer, await steerer.submit("the parcel", mode, "whole", approve_plan=True))
    await steerer.close()
    assert [count for _, count in seen(whole)] == [0] + [1] * (whole.model_calls - 1)

    for count in range(1, len(whole.events) + 1):
        record, _ = await interrupted(Steerer(), mode, f"cut{count}", count)
        await steerer.start()
        run = await drive(steerer, record)
        await steerer.close()
        assert (run.finished.answer, seen(run)) == (whole.finished.answer, seen(whole)), count
        assert sorted((e.key, e.kind) for e in run.events) == sorted((e.key, e.kind) for e in whole.events)
