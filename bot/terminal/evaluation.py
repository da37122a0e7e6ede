"""`thrice eval`: scoring modes and models against expected answers."""

import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import product
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from bot.commands.context import UserMessage
from bot.commands.runs import build_request
from bot.settings import Settings
from bot.terminal.ask import StepsOnly, open_context, run_alone
from bot.terminal.display import json_line
from bot.terminal.questions import EvalRow, FileSet, read_questions, stored_files
from bot.terminal.session import OUTSIDE_CONVERSATION, TerminalSession
from bot.views.answer import problem_text
from bot.views.translator import brief
from core.domain.records import Request
from core.review.scoring import Score, interval

# Every further row would fail too, and the score would blame the mode.
SETTING_FAULTS = {
    "load",
    "local_missing",
    "local_damaged",
    "local_memory",
    "local_cpu",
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
class Arm:
    """One combination that gets a score of its own."""

    name: str
    model: str  # empty: as the settings have it
    mode: str
    memory: bool


@dataclass(frozen=True)
class Trial:
    modes: Sequence[str]
    memories: Sequence[bool]
    repeats: int
    models: Sequence[str] = ()

    def arms(self) -> list[Arm]:
        arms = []
        for model, mode, memory in product(self.models or [""], dict.fromkeys(self.modes), self.memories):
            name = mode
            if memory and len(self.memories) > 1:
                name = f"{name}+memory"
            if len(self.models) > 1:
                name = f"{model}/{name}"
            arms.append(Arm(name, model, mode, memory))
        return arms


async def evaluate(settings: Settings, path: Path, limit: int | None, trial: Trial, as_json: bool) -> int:
    questions = read_questions(path)[:limit]
    scores: dict[Arm, Score] = {}
    status = 0
    for model in trial.models or [""]:
        scored = await _score_model(settings, model, questions, trial, path.name)
        if scored is None:
            status = 1
            break
        scores |= scored
    if scores:  # a model that cannot be used does not cost the scores of those before it
        print(_as_json(scores, len(questions)) if as_json else _as_table(scores, len(questions)))
    return status


async def _score_model(
    settings: Settings, model: str, questions: list[EvalRow], trial: Trial, title: str
) -> dict[Arm, Score] | None:
    """The scores of one model's arms, or None after a fault in the settings."""
    if model:
        # A fallback's answers would count for the model that failed.
        settings = settings.with_model(model).model_copy(update={"model_fallback": ""})
    scores = {arm: Score() for arm in trial.arms() if arm.model == model}
    display, size = StepsOnly(), len(questions) * trial.repeats
    async with open_context(settings, display) as app:
        session = TerminalSession(app, display, OUTSIDE_CONVERSATION)
        caller = await session.caller()
        alone = replace(
            await build_request(app, caller, UserMessage(""), None),
            conversation=False,
            attended=False,
            approve_plan=False,
            progress="quiet",
            chat_files=False,
            learn=len(trial.arms()) == trial.repeats == 1,  # or a later pass would profit from an earlier one
        )
        async with stored_files(app.store, caller, questions) as file_sets:
            with _progress_bar() as bar:
                runs = list(product(scores, questions * trial.repeats))
                for arm, question in bar.track(runs, description=title):
                    asked = _request(alone, arm, question, file_sets[question.files])
                    trajectory = await run_alone(app, session, display, asked)
                    finished, score = trajectory.finished, scores[arm]
                    assert finished
                    if finished.problem and finished.problem.code in SETTING_FAULTS:
                        display.remark(problem_text(finished.problem, caller.t))
                        return None
                    mark = "✓" if score.add(trajectory, question.answer) else "✗"
                    outcome = brief(finished.answer, 60) or finished.stop_reason
                    display.remark(f"{arm.name} {score.total}/{size} {mark} #{trajectory.record.id} {outcome}")
    return scores


def _request(blank: Request, arm: Arm, question: EvalRow, files: FileSet) -> Request:
    return replace(
        blank,
        text=question.text,
        expected=question.answer,
        files=files.names,
        files_chat=files.chat,
        mode=arm.mode,
        memory=arm.memory,
    )


def _progress_bar() -> Progress:
    console = Console(file=sys.stderr)
    columns = [*Progress.get_default_columns(), MofNCompleteColumn()]
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal)


def _as_json(scores: dict[Arm, Score], questions: int) -> str:
    results = {}
    for arm, score in scores.items():
        ends = [round(end, 4) for end in interval(score.correct / score.total, questions)]
        results[arm.name] = {**asdict(score), "interval": ends}
        if arm.model:
            results[arm.name] |= {"model": arm.model, "mode": arm.mode}
    return json_line({"modes": results})


def _as_table(scores: dict[Arm, Score], questions: int) -> str:
    layout = "{}{:>9}{:>7}{:>14}{:>13}{:>10}{:>10}".format
    width = max(16, *(len(arm.name) for arm in scores))
    lines = [layout("mode".ljust(width), "correct", "share", "95% interval", "model calls", "tokens", "seconds")]
    for arm, score in scores.items():
        share = score.correct / score.total
        counts = f"{score.correct}/{score.total}", f"{share:.0%}", "{:.0%}-{:.0%}".format(*interval(share, questions))
        lines.append(layout(arm.name.ljust(width), *counts, score.model_calls, score.tokens, f"{score.seconds:.1f}"))
    return "\n".join(lines)
