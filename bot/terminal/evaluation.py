"""`thrice eval`: scoring modes against expected answers."""

import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import product
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from bot.commands.desk import Said
from bot.commands.runs import build_request
from bot.settings import Settings
from bot.terminal.display import json_line
from bot.terminal.oneshot import StepsOnly, open_desk, run_alone
from bot.terminal.seat import OUTSIDE_CONVERSATION, Seat
from bot.textfiles import read_json_lines
from bot.views.answer import problem_text
from bot.views.words import brief
from core.evaluation import Score, interval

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


@dataclass(frozen=True)
class Trial:
    modes: Sequence[str]
    memories: Sequence[bool]
    repeats: int

    def name(self, mode: str, memory: bool) -> str:
        return f"{mode}+memory" if memory and len(self.memories) > 1 else mode


async def evaluate(settings: Settings, path: Path, limit: int | None, trial: Trial, as_json: bool) -> int:
    rows = read_json_lines(path, ["question", "answer"])[:limit]
    arms = {trial.name(*arm): arm for arm in product(trial.modes, trial.memories)}
    display, scores, size = StepsOnly(), {name: Score() for name in arms}, len(rows) * trial.repeats
    console = Console(file=sys.stderr)
    bar = Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )
    async with open_desk(settings, display) as desk:
        seat = Seat(desk, display, OUTSIDE_CONVERSATION)
        caller = await seat.caller()
        alone = replace(
            await build_request(desk, caller, Said(""), None),
            conversation=False,
            attended=False,
            approve_plan=False,
            progress="quiet",
            chat_files=False,
            learn=len(arms) == trial.repeats == 1,  # or a later pass would profit from an earlier one
        )
        with bar:
            for name, row in bar.track(product(arms, rows * trial.repeats), len(arms) * size, description=path.name):
                (mode, memory), score = arms[name], scores[name]
                asked = replace(alone, text=row["question"], expected=row["answer"], mode=mode, memory=memory)
                trajectory = await run_alone(desk, seat, display, asked)
                assert trajectory.finished
                if (problem := trajectory.finished.problem) and problem.code in SETTING_FAULTS:
                    display.remark(problem_text(problem, caller.t))
                    return 1
                mark = "✓" if score.add(trajectory, row["answer"]) else "✗"
                outcome = brief(trajectory.finished.answer, 60) or trajectory.finished.stop_reason
                display.remark(f"{name} {score.total}/{size} {mark} #{trajectory.record.id} {outcome}")
    print(_as_json(scores, len(rows)) if as_json else _as_table(scores, len(rows)))
    return 0


def _as_json(scores: dict[str, Score], questions: int) -> str:
    ends = {name: [round(end, 4) for end in interval(s.correct / s.total, questions)] for name, s in scores.items()}
    return json_line({"modes": {name: {**asdict(score), "interval": ends[name]} for name, score in scores.items()}})


def _as_table(scores: dict[str, Score], questions: int) -> str:
    layout = "{:16}{:>9}{:>7}{:>14}{:>13}{:>10}{:>10}".format
    lines = [layout("mode", "correct", "share", "95% interval", "model calls", "tokens", "seconds")]
    for name, score in scores.items():
        share = score.correct / score.total
        counts = f"{score.correct}/{score.total}", f"{share:.0%}", "{:.0%}-{:.0%}".format(*interval(share, questions))
        lines.append(layout(name, *counts, score.model_calls, score.tokens, f"{score.seconds:.1f}"))
    return "\n".join(lines)
