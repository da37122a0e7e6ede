"""The trace as pages of one chat message: an overview, the list of steps, then each step in full."""

from collections.abc import Iterator, Sequence

from bot.views.chat_message import Button, ChatMessage, Span, Style, in_rows, utf16_length
from bot.views.lists import lesson_line, page_buttons
from bot.views.progress import title, totals
from bot.views.trace.diff import Change
from bot.views.trace.entries import Entry, EntryBlock, FigureSource, entries, figure_sources, message_block, status
from bot.views.translator import Translator, shorten
from core.domain.trajectory import Trajectory

# Together these keep the overview within one message.
LISTED_STEPS, STEP_UNITS = 24, 60
LISTED_LESSONS, LESSON_CHARACTERS = 3, 80
LISTED_ORIGINS, ORIGIN_UNITS = 5, 44
BRIEF_UNITS = 260
BUTTONS_IN_A_ROW = 6

PAGE_UNITS = 3600  # of UTF-16, which leaves room in one message for the heading and the page number
PAGE_SPANS = 80  # Telegram keeps 100 entities
FIRST_WORDS = 200  # characters; with no room for these, a text starts on the next page
AROUND_A_CHANGE = 30  # characters
STYLES: dict[str, Style] = {"prose": "plain", "data": "pre", "prompt": "fold"}


def whole(trajectory: Trajectory, t: Translator) -> ChatMessage:
    steps = (span for entry in _with_figures(trajectory, t)[0] for span in _spans(entry, t))
    return ChatMessage.of(_title(trajectory, t), _totals(trajectory, t), *steps)


def page(trajectory: Trajectory, number: int, t: Translator) -> ChatMessage:
    listed, figures = _with_figures(trajectory, t)
    lists = [listed[start : start + LISTED_STEPS] for start in range(0, len(listed), LISTED_STEPS)]
    full, run = _Pages(listed, t), trajectory.record.id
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
        lines = (f"{'; '.join(origin.figures)} ← {origin.place}" for origin in figures)
        listed[-1].blocks.append(EntryBlock(t("trace.figures"), "\n".join(lines)))
    return listed, figures


def _overview(
    trajectory: Trajectory, listed: Sequence[Entry], steps: list[Span], figures: Sequence[FigureSource], t: Translator
) -> list[Span]:
    lessons = [lesson_line(lesson, t, LESSON_CHARACTERS) for lesson in trajectory.lessons + trajectory.facts]
    sources = [f"{_line('; '.join(o.figures), ORIGIN_UNITS)} ← {_line(o.place, ORIGIN_UNITS)}" for o in figures]
    return [
        _totals(trajectory, t),
        *_section(t("trace.request"), [_line(listed[0].preview, BRIEF_UNITS)], 0, t),
        *_section(t("entry.lessons"), lessons[:LISTED_LESSONS], len(lessons) - LISTED_LESSONS, t),
        *steps,
        *_section(t("trace.figures"), sources[:LISTED_ORIGINS], len(sources) - LISTED_ORIGINS, t),
        *_section(t("trace.answer"), [_line(listed[-1].preview, BRIEF_UNITS)] if trajectory.finished else [], 0, t),
    ]


def _section(heading: str, lines: list[str], left_out: int, t: Translator) -> list[Span]:
    more = [t("overview.more", count=left_out)] if left_out > 0 else []
    return [Span(f"\n\n{heading}", "bold"), Span("\n".join(["", *lines, *more]))] if any(lines) else []


def _step_line(entry: Entry) -> str:
    return _line(" · ".join(filter(None, [_name(entry), entry.preview])), STEP_UNITS)


def _title(trajectory: Trajectory, t: Translator) -> Span:
    return Span(title(trajectory, trajectory.route, t), "bold")


def _totals(trajectory: Trajectory, t: Translator) -> Span:
    return Span(f"\n{status(trajectory, t)} · {totals(trajectory, t)}")


def _line(text: str, limit: int) -> str:
    """Like `shorten`, but with the limit in UTF-16 units, which Telegram counts."""
    short = shorten(text, limit)
    return short if utf16_length(short) <= limit else _fitting(short, limit - 1) + "…"


def _name(entry: Entry) -> str:
    return " ".join(filter(None, [f"{entry.number}.", entry.mark, entry.title]))


def _spans(entry: Entry, t: Translator) -> Iterator[Span]:
    yield Span(f"\n\n{_name(entry)}", "bold")
    if facts := " · ".join(filter(None, [shorten(entry.scope), *entry.facts])):
        yield Span(f"\n{facts}")
    # The prompt comes last, so that a jump lands on the reply. Worked examples are the same in every run.
    new = entry.call.new_messages.values() if entry.call else ()
    prompt = [message_block(message, t) for message in new if message.purpose != "example"]
    for block in [*entry.blocks, *(EntryBlock(t("entry.new", speaker=b.label), b.text, b.form) for b in prompt)]:
        yield Span(f"\n{block.label}\n" if block.label else "\n", "italic")
        yield Span(block.text or "".join(map(_marked, block.changes)), STYLES[block.form])


class _Pages:
    """Short entries share a page. A long one starts its own, and goes on over as many as it needs."""

    def __init__(self, listed: Sequence[Entry], t: Translator) -> None:
        self.pages: list[list[Span]] = []
        self.starts: dict[int, int] = {}  # from an entry's number to the index of its first page
        self._room = 0
        for entry in listed:
            pieces = list(_spans(entry, t))
            if not self._fits(sum(utf16_length(piece.text) for piece in pieces), len(pieces)):
                self._new_page()
            self.starts[entry.number] = len(self.pages) - 1
            continued = Span(f"\n\n{t('entry.continued', step=_line(_name(entry), 80))}\n", "bold")
            for piece, following in zip(pieces, [*pieces[1:], Span("")], strict=True):
                kept = [piece, following] if piece.style == "italic" else []  # a label stays with its text
                if not self._fits(sum(utf16_length(span.text[:FIRST_WORDS]) for span in kept), len(kept)):
                    self._new_page(continued)
                self._add(piece, continued)

    def _fits(self, size: int, count: int) -> bool:
        return size <= self._room and len(self.pages[-1]) + count <= PAGE_SPANS

    def _new_page(self, *heading: Span) -> None:
        self.pages.append([*heading])
        self._room = PAGE_UNITS - sum(utf16_length(span.text) for span in heading)

    def _add(self, span: Span, continued: Span) -> None:
        start = 0
        while start < len(span.text):
            piece = _fitting(span.text[start : start + self._room], self._room)
            if goes_on := start + len(piece) < len(span.text):
                piece = piece[: piece.rfind("\n", len(piece) // 2) + 1] or piece
            self.pages[-1].append(Span(piece, span.style))
            self._room -= utf16_length(piece)
            start += len(piece)
            if goes_on:
                self._new_page(continued)


def _fitting(text: str, limit: int) -> str:
    while (excess := utf16_length(text) - limit) > 0:
        text = text[: -((excess + 1) // 2)]
    return text


def _marked(change: Change) -> str:
    """Return one piece of a diff as text. Unchanged text is cut short, since the whole draft is just above."""
    kind, text = change
    if kind == "same":
        return text if len(text) < 3 * AROUND_A_CHANGE else f"{text[:AROUND_A_CHANGE]} … {text[-AROUND_A_CHANGE:]}"
    core = text.rstrip("\n")
    return f"[{'+' if kind == 'ins' else '−'}{core}]{text[len(core) :]}"
