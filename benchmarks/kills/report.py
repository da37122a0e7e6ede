"""Counting what the kills cost, as the people, the model and the ledger saw it."""

import re
import signal
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median

from benchmarks.kills.jobs import Job
from benchmarks.kills.model import Model
from benchmarks.kills.people import People
from benchmarks.kills.remains import Life
from tests.fakes.telegram import FakeTelegram, Sent


def print_all(lives: Sequence[Life], people: People, model: Model, tg: FakeTelegram, payments: list[int]) -> bool:
    """True if nothing happened that must not."""
    outcomes = {job: outcome(job, people, job.number in payments) for job in people.jobs}
    counts, kills, waits = Counter(outcomes.values()), lives[:-1], list(seconds_to_resume(lives, model, tg))
    damage = [life.remains.integrity for life in lives if life.remains.integrity != "ok"]
    repeated = sum(
        asked.reply in before.remains.replies
        for before, life in pairwise(lives)
        for asked in model.log
        if life.began <= asked.at <= life.ended
    )
    faults = {
        "lost": counts["lost"],
        "answered wrongly": counts["wrong"],
        "requests run twice": max(lives[-1].remains.runs - len(people.jobs), 0),
        "effects repeated": len(payments) - len(set(payments)),
        "finished model calls repeated": repeated,
        "exits without a kill": sum(life.exit_code != -signal.SIGKILL for life in lives),
    }
    figures = {
        "kills": len(kills),
        "  during start-up": sum(life.killed_early for life in kills),
        "  later, with runs at work": sum(bool(life.remains.interrupted) for life in kills if not life.killed_early),
        "requests sent": len(people.jobs),
        "answered rightly": counts["right"],
        "ended with a notice": counts["notice"],
        "effects run": len(payments),
        "effects reported as unknown": counts["unknown"],
        **faults,
        "model calls": len(model.log),
        "  cut off and made again": len(model.log) - len({asked.reply for asked in model.log}) - repeated,
        "messages sent": len(tg.messages()),
        "  duplicates": _tally(duplicates(tg.messages())),
        "calls that Telegram refused": _tally(Counter(str(call.error)[:40] for call in tg.refused)),
        "tracebacks in the log": sum(life.log.count("Traceback") for life in lives),
        "start to resumed work": waits and f"median {median(waits):.1f} s, worst {max(waits):.1f} s, of {len(waits)}",
        "integrity_check": damage[0] if damage else f"ok, {len(lives)} times",
    }
    for name, figure in figures.items():
        print(f"{name:32}{figure or 0}")
    for job, result in outcomes.items():
        if result not in ("right", "unknown"):
            print(f"\n{result}: {job}, {people.jobs[job]}: {[sent.text[:200] for sent in people.replies[job]]}")
    for log in [life.log for life in lives if "Traceback" in life.log][:1]:
        print(f"\n{log}")
    return not damage and not any(faults.values())


def _tally(counts: Counter[str]) -> str:
    return ", ".join(f"{count} × {name}" for name, count in counts.most_common())


def outcome(job: Job, people: People, paid: bool) -> str:
    session, replies = people.jobs[job], people.replies[job]
    text = "\n".join(dict.fromkeys(sent.text for sent in replies))
    if not people.has_ending(job):
        return "lost"
    if any((sent.chat, sent.topic) != (session.chat, session.topic) for sent in replies):
        return "wrong"
    if text.split() == job.answer.split():
        return "right" if paid == (job.kind == "effect") else "wrong"
    if job.kind == "effect" and "outcome unknown" in text:
        return "unknown"
    if "⚠" in text:
        return "notice"
    return "lost" if set(text.splitlines()) < set(job.answer.splitlines()) else "wrong"


def duplicates(messages: Sequence[Sent]) -> Counter[str]:
    copies = Counter((sent.chat, sent.reply_to, *_identity(sent)) for sent in messages)
    return Counter(kind for (_, _, kind, _), count in copies.items() for _ in range(count - 1))


def _identity(sent: Sent) -> tuple[str, str]:
    text = sent.versions[0]
    if sent.silent:
        return "card", "".join(re.findall(r"#\d+", text)[:1])
    signs = {"answer ": "answer", "⚠": "answer", "question ": "question", '"job"': "approval"}
    return next((kind for sign, kind in signs.items() if sign in text), "note"), text


def seconds_to_resume(lives: Sequence[Life], model: Model, tg: FakeTelegram) -> Iterator[float]:
    """From starting Python to the first model call or answer of an interrupted run, where a life was that long."""
    activity = [(asked.at, asked.job) for asked in model.log]
    for call in tg.calls:
        if call.method == "sendMessage" and (marked := re.match(r"answer (\d+):", call.params["text"])):
            activity.append((call.time, int(marked[1])))
    for before, life in pairwise(lives):
        if times := [
            at for at, job in activity if life.began <= at <= life.ended and job in before.remains.interrupted
        ]:
            yield min(times) - life.began
