"""The trace as pages of one chat message: an overview, the list of steps, then each step in full."""

from collections.abc import Sequence

from bot.views.chat_message import Button, ChatMessage, Span, in_rows
from bot.views.lists import lesson_line, page_buttons
from bot.views.progress import title, totals
from bot.views.trace.entries import Entry, EntryBlock, FigureSource, entries, figure_sources, status
from bot.views.trace.paging import Pages, line, name, spans
from bot.views.translator import Translator
from core.domain.trajectory import Trajectory

# Together these keep the overview within one message.
LISTED_STEPS, STEP_UNITS = 24, 60
LISTED_LESSONS, LESSON_CHARACTERS = 3, 80
LISTED_ORIGINS, ORIGIN_UNITS = 5, 44
BRIEF_UNITS = 260
BUTTONS_IN_A_ROW = 6


def whole(trajectory: Trajectory, t: Translator) -> ChatMessage:
    steps = (span for entry in _with_figures(trajectory, t)[0] for span in spans(entry, t))
    return ChatMessage.of(_title(trajectory, t), _totals(trajectory, t), *steps)


def page(trajectory: Trajectory, number: int, t: Translator) -> ChatMessage:
    listed, figures = _with_figures(trajectory, t)
    lists = [listed[start : start + LISTED_STEPS] for start in range(0, len(listed), LISTED_STEPS)]
    full, run = Pages(listed, t), trajectory.record.id
    action, last = f"trace_page:{run}", len(lists) + len(full.pages)
    number = min(max(number, 1), last)
    starts = {step: len(lists) + 1 + index for step, index in full.starts.items()}

    if number > len(lists):
        body = full.pages[number - len(lists) - 1]
        step = next((step for step, start in starts.items() if start > number), None)
        jumps = []
        if step and starts[step] > number + 1:  # a button to skip the rest of a long result
            jumps.append(Button(f"{t('trace.step', number=step)} »", f"{action}:{starts[step]}"))
    else:
        shown = lists[number - 1]
        steps = _section(t("overview.steps"), [_step_line(entry) for entry in shown], len(listed) - shown[-1].number, t)
        body = _overview(trajectory, listed, steps, figures, t) if number == 1 else steps
        jumps = [Button(str(entry.number), f"{action}:{starts[entry.number]}") for entry in shown]

    home = Button("HTML", f"trace_html:{run}") if number == 1 else Button(t("overview.back"), f"{action}:1")
    navigation = page_buttons(action, number, number < last)
    navigation.insert(number > 1, home)
    footer = f"\n\n{t('trace.page', page=number, pages=last)}"
    return ChatMessage.of(_title(trajectory, t), *body, footer, buttons=[*in_rows(jumps, BUTTONS_IN_A_ROW), navigation])


def _with_figures(trajectory: Trajectory, t: Translator) -> tuple[list[Entry], list[FigureSource]]:
    """Return the entries and the figures' sources, which are also added in full to the last entry."""
    listed = entries(trajectory, t)
    if figures := figure_sources(trajectory, listed, t):
        lines = (f"{'; '.join(origin.figures)} ← {origin.name}" for origin in figures)
        listed[-1].blocks.append(EntryBlock(t("trace.figures"), "\n".join(lines)))
    return listed, figures


def _overview(
    trajectory: Trajectory, listed: Sequence[Entry], steps: list[Span], figures: Sequence[FigureSource], t: Translator
) -> list[Span]:
    lessons = [lesson_line(lesson, t, LESSON_CHARACTERS) for lesson in trajectory.lessons]
    sources = [f"{line('; '.join(o.figures), ORIGIN_UNITS)} ← {line(o.name, ORIGIN_UNITS)}" for o in figures]
    return [
        _totals(trajectory, t),
        *_section(t("trace.request"), [line(listed[0].preview, BRIEF_UNITS)], 0, t),
        *_section(t("entry.lessons"), lessons[:LISTED_LESSONS], len(lessons) - LISTED_LESSONS, t),
        *steps,
        *_section(t("trace.figures"), sources[:LISTED_ORIGINS], len(sources) - LISTED_ORIGINS, t),
        *_section(t("trace.answer"), [line(listed[-1].preview, BRIEF_UNITS)] if trajectory.finished else [], 0, t),
    ]


def _section(heading: str, lines: list[str], left_out: int, t: Translator) -> list[Span]:
    more = [t("overview.more", count=left_out)] if left_out > 0 else []
    return [Span(f"\n\n{heading}", "bold"), Span("\n".join(["", *lines, *more]))] if any(lines) else []


def _step_line(entry: Entry) -> str:
    return line(" · ".join(filter(None, [name(entry), entry.preview])), STEP_UNITS)


def _title(trajectory: Trajectory, t: Translator) -> Span:
    return Span(title(trajectory, trajectory.route, t), "bold")


def _totals(trajectory: Trajectory, t: Translator) -> Span:
    return Span(f"\n{status(trajectory, t)} · {totals(trajectory, t)}")
