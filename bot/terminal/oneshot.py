"""`thrice ask` and `thrice eval`: runs outside any conversation, with their results on standard output."""

import asyncio
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, redirect_stdout, suppress
from dataclasses import asdict, replace
from pathlib import Path

from bot.app import has_model, open_data, open_engine
from bot.commands.desk import Desk, Said
from bot.commands.files import made_in
from bot.commands.runs import build_request
from bot.settings import Settings, SettingsError
from bot.terminal.attach import attach
from bot.terminal.chat import piped_lines
from bot.terminal.display import Display, json_line, printable
from bot.terminal.seat import CHAT, OUTSIDE_CONVERSATION, VERDICTS, Seat
from bot.textfiles import read_json_lines
from bot.views.answer import notices, problem_text
from bot.views.checks import footnotes
from bot.views.progress import totals
from bot.views.words import Words, brief
from core.engine import Declined
from core.evaluation import Score
from core.ports import Request
from core.trajectory import Trajectory

# Every further row would fail too, and the score would blame the mode.
SETTING_FAULTS = {
    "load",
    "key",
    "url",
    "unknown_model",
    "credit",
    "unreachable",
    "no_tools",
    "daily_cap",
    "bad_setting",
}


class StepsOnly(Display):
    def __init__(self) -> None:
        super().__init__(lambda: sys.stderr)

    async def conclude(self, trajectory: Trajectory) -> None:
        """The command prints its own run's ending."""


async def ask(settings: Settings, text: str, mode: str, as_json: bool, files: Sequence[Path] = ()) -> int:
    display = StepsOnly()
    async with _open_desk(settings, display) as desk:
        seat = Seat(desk, display, OUTSIDE_CONVERSATION)
        caller = await seat.caller()
        request = await build_request(
            desk, caller, Said(text, files=await attach(desk.store, caller, files, display)), mode
        )
        trajectory = await _run(desk, seat, replace(request, conversation=False, approve_plan=False))
        made = [str(file.path) for file in await made_in(desk.store, trajectory)]
    finished, remarks = trajectory.finished, notices(trajectory, caller.t)
    assert finished
    if request.progress != "quiet":
        display.remark(totals(trajectory, caller.t))
    for line in [*remarks, *(f"📎 {path}" for path in made)]:
        display.remark(line)
    answer = "\n\n".join(filter(None, [finished.answer, "\n".join(footnotes(trajectory, caller.t))]))
    if as_json:
        result = {
            "run": trajectory.record.id,
            "mode": trajectory.route.mode,
            "reason": caller.t.reason(trajectory.route.reason),
            "answer": answer or "\n".join(remarks),
            "stop_reason": finished.stop_reason,
            **{name: getattr(trajectory, name) for name in ("model_calls", "tool_calls", "tokens", "seconds")},
            "unverified": finished.unverified,
            "notices": remarks,
            "files": made,
        }
        print(json_line(result))
    elif finished.answer:
        print(printable(answer))
    return 0 if finished.answer else 1


async def evaluate(
    settings: Settings, path: Path, limit: int | None, modes: Sequence[str], memory: bool, as_json: bool
) -> int:
    rows = read_json_lines(path, ["question", "answer"])[:limit]
    display, scores = StepsOnly(), {mode: Score() for mode in modes}
    async with _open_desk(settings, display) as desk:
        seat = Seat(desk, display, OUTSIDE_CONVERSATION)
        caller = await seat.caller()
        for mode, score in scores.items():
            for row in rows:
                request = await build_request(desk, caller, Said(row["question"]), mode)
                alone = replace(request, conversation=False, attended=False, approve_plan=False, progress="quiet")
                trajectory = await _run(desk, seat, replace(alone, memory=memory, chat_files=False))
                assert trajectory.finished
                if (problem := trajectory.finished.problem) and problem.code in SETTING_FAULTS:
                    display.remark(problem_text(problem, caller.t))
                    return 1
                mark = "✓" if score.add(trajectory, row["answer"]) else "✗"
                outcome = brief(trajectory.finished.answer, 60) or trajectory.finished.stop_reason
                display.remark(f"{mode} {score.total}/{len(rows)} {mark} #{trajectory.record.id} {outcome}")
    if as_json:
        print(json_line({"modes": {mode: asdict(score) for mode, score in scores.items()}}))
    else:
        print(f"{'mode':8}{'correct':>10}{'model calls':>13}{'tokens':>10}{'seconds':>10}")
        for mode, s in scores.items():
            print(f"{mode:8}{f'{s.correct}/{s.total}':>10}{s.model_calls:>13}{s.tokens:>10}{s.seconds:>10.1f}")
    return 0


@asynccontextmanager
async def _open_desk(settings: Settings, display: Display) -> AsyncIterator[Desk]:
    if not has_model(settings):
        raise SettingsError(Words(settings.terminal_language)("problem.no_model"))
    with redirect_stdout(sys.stderr):  # what an owner's tool prints is no part of the result
        async with open_data(settings) as store, open_engine(settings, store, display, "command") as engine:
            for abandoned in await store.runs.take_over(engine.worker):  # nobody is left to read their answers
                await engine.stop(abandoned.id)
            try:
                yield Desk(settings, store, engine)
            finally:
                for interrupted in await engine.unfinished():
                    await engine.stop(interrupted.id)


async def _run(desk: Desk, seat: Seat, request: Request) -> Trajectory:
    """Questions and approvals are read from standard input. When that ends, nothing is approved."""
    try:
        record = await desk.engine.submit(request)
    except Declined as declined:
        raise SettingsError(problem_text(declined.problem, Words(request.language))) from None
    lines = piped_lines()
    await desk.engine.idle(CHAT)
    while await seat.open_wait():
        line = "/stop"
        with suppress(TimeoutError):
            line = await asyncio.wait_for(anext(lines, line), desk.settings.wait_timeout)
        wait = await seat.open_wait()  # after it has expired, the line must not start a run of its own
        if wait and wait.about == "approval":
            approved = line == "/1" or VERDICTS.get(line.lower()) == "approve"
            await seat.press(f"{'approve' if approved else 'reject'}:{wait.id}")
        elif wait:
            await seat.enter(line)
        await desk.engine.idle(CHAT)
    await desk.engine.idle(CHAT)
    await desk.engine.stop(record.id)  # in case its wait ran out just now
    return await desk.engine.trajectory(record)
