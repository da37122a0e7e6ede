"""The runs of /compare, side by side."""

from collections.abc import Sequence

from bot.views.answer import answer_notes
from bot.views.chat_message import Button, ChatMessage, Span, in_rows
from bot.views.progress import totals
from bot.views.translator import Translator
from core.domain.events import Judged
from core.domain.trajectory import Trajectory


def comparison(runs: Sequence[Trajectory], t: Translator) -> ChatMessage:
    pieces: list[str | Span] = [Span(t("compare.title"), "bold")]
    for run in runs:
        pieces += [f"\n{_name(run, t)} · {_score(run, t)} · {totals(run, t)}"]
    for run in runs:
        answer, notes = run.finished.answer if run.finished else "", answer_notes(run, t)
        pieces += ["\n\n", Span(_name(run, t), "bold"), "\n", Span(answer, "markdown"), notes and f"\n{notes}"]
    traces = [Button(f"{t('button.trace')} #{run.record.id}", f"trace:{run.record.id}") for run in runs]
    return ChatMessage.of(*pieces, buttons=in_rows(traces, 4))


def _name(run: Trajectory, t: Translator) -> str:
    return f"{t(f'mode.{run.record.request.mode}')} #{run.record.id}"


def _score(run: Trajectory, t: Translator) -> str:
    if run.finished and run.finished.correct is not None:
        return t("compare.right" if run.finished.correct else "compare.wrong")
    best = max(run.all(Judged), key=lambda verdict: verdict.rank, default=None)
    return t("compare.unjudged") if best is None or best.score is None else t("compare.judged", score=best.score)
