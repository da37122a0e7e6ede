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
from bot.terminal.eval_rows import EvalRow, FileSet, read_questions, stored_files
from bot.terminal.session import OUTSIDE_CONVERSATION, TerminalSession
from bot.views.translator import shorten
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
class Variant:
    """A combination of model, mode and memory that gets a score of its own."""

    name: str
    model: str  # empty: as the settings have it
    mode: str
    memory: bool


def variants_of(models: Sequence[str], modes: Sequence[str], memories: Sequence[bool]) -> list[Variant]:
    variants = []
    for model, mode, memory in product(models or [""], dict.fromkeys(modes), memories):
        name = mode
        if memory and len(memories) > 1:
            name = f"{name}+memory"
        if len(models) > 1:
            name = f"{model}/{name}"
        variants.append(Variant(name, model, mode, memory))
    return variants


async def evaluate(
    settings: Settings, path: Path, limit: int | None, variants: list[Variant], repeats: int, as_json: bool
) -> int:
    questions = read_questions(path)[:limit]
    scores: dict[Variant, Score] = {}
    for model in dict.fromkeys(variant.model for variant in variants):
        scored = await _score_model(settings, model, questions, variants, repeats, path.name)
        if scored is None:
            break
        scores |= scored
    if scores:  # a model that cannot be used does not cost the scores of those before it
        print(_as_json(scores, len(questions)) if as_json else _as_table(scores, len(questions)))
    return 0 if len(scores) == len(variants) else 1


async def _score_model(
    settings: Settings, model: str, questions: list[EvalRow], variants: list[Variant], repeats: int, title: str
) -> dict[Variant, Score] | None:
    """Return one model's scores, or None after a fault in the settings."""
    if model:
        # A fallback's answers would count for the model that failed.
        settings = settings.with_model(model).model_copy(update={"model_fallback": ""})
    scores = {variant: Score() for variant in variants if variant.model == model}
    display, size = StepsOnly(), len(questions) * repeats
    async with open_context(settings, display) as app:
        session = TerminalSession(app, display, OUTSIDE_CONVERSATION)
        caller = await session.caller()
        template = replace(
            await build_request(app, caller, UserMessage(""), None),
            model="",
            unlisted_model="",
            conversation=False,
            attended=False,
            approve_plan=False,
            progress="quiet",
            chat_files=False,
            learn=len(variants) == repeats == 1,  # or a later pass would profit from an earlier one
        )
        async with stored_files(app.store, caller, questions) as file_sets:
            with _progress_bar() as bar:
                runs = list(product(scores, questions * repeats))
                for variant, question in bar.track(runs, description=title):
                    asked = _request(template, variant, question, file_sets[question.files])
                    trajectory = await run_alone(app, session, display, asked)
                    finished, score = trajectory.finished, scores[variant]
                    assert finished
                    if finished.problem and finished.problem.code in SETTING_FAULTS:
                        display.note(caller.t.problem(finished.problem))
                        return None
                    mark = "✓" if score.add(trajectory, question.answer) else "✗"
                    outcome = shorten(finished.answer, 60) or finished.stop_reason
                    display.note(f"{variant.name} {score.total}/{size} {mark} #{trajectory.record.id} {outcome}")
    return scores


def _request(template: Request, variant: Variant, question: EvalRow, files: FileSet) -> Request:
    return replace(
        template,
        text=question.text,
        expected=question.answer,
        files=tuple(files.names),
        files_chat=files.chat,
        mode=variant.mode,
        memory=variant.memory,
    )


def _progress_bar() -> Progress:
    console = Console(file=sys.stderr)
    columns = [*Progress.get_default_columns(), MofNCompleteColumn()]
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal)


def _as_json(scores: dict[Variant, Score], questions: int) -> str:
    results = {}
    for variant, score in scores.items():
        ends = [round(end, 4) for end in interval(score.correct / score.total, questions)]
        results[variant.name] = {**asdict(score), "interval": ends}
        if variant.model:
            results[variant.name] |= {"model": variant.model, "mode": variant.mode}
    return json_line({"modes": results})


def _as_table(scores: dict[Variant, Score], questions: int) -> str:
    layout = "{}{:>9}{:>7}{:>14}{:>13}{:>10}{:>10}".format
    width = max(16, *(len(variant.name) for variant in scores))
    lines = [layout("mode".ljust(width), "correct", "share", "95% interval", "model calls", "tokens", "seconds")]
    for variant, score in scores.items():
        share = score.correct / score.total
        counts = f"{score.correct}/{score.total}", f"{share:.0%}", "{:.0%}-{:.0%}".format(*interval(share, questions))
        lines.append(
            layout(variant.name.ljust(width), *counts, score.model_calls, score.tokens, f"{score.seconds:.1f}")
        )
    return "\n".join(lines)
