"""Entries as styled text, and that text divided into pages of one message each."""

from collections.abc import Iterator, Sequence

from bot.views.chat_message import Span, Style, utf16_length
from bot.views.trace.diff import Change
from bot.views.trace.entries import Entry, EntryBlock, message_block
from bot.views.translator import Translator, shorten

PAGE_UNITS = 3600  # of UTF-16, which leaves room in one message for the heading and the page number
PAGE_SPANS = 80  # Telegram keeps 100 entities
FIRST_WORDS = 200  # characters; with no room for these, a text starts on the next page
AROUND_A_CHANGE = 30  # characters
STYLES: dict[str, Style] = {"prose": "plain", "data": "pre", "prompt": "fold"}


def line(text: str, limit: int) -> str:
    """Like `shorten`, but with the limit in UTF-16 units, which Telegram counts."""
    short = shorten(text, limit)
    return short if utf16_length(short) <= limit else _fitting(short, limit - 1) + "…"


def name(entry: Entry) -> str:
    return " ".join(filter(None, [f"{entry.number}.", entry.mark, entry.title]))


def spans(entry: Entry, t: Translator) -> Iterator[Span]:
    yield Span(f"\n\n{name(entry)}", "bold")
    if facts := " · ".join(filter(None, [shorten(entry.scope), *entry.facts])):
        yield Span(f"\n{facts}")
    # The prompt comes last, so that a jump lands on the reply. Worked examples are the same in every run.
    new = entry.call.new_messages.values() if entry.call else ()
    prompt = [message_block(message, t) for message in new if message.purpose != "example"]
    for block in [*entry.blocks, *(EntryBlock(t("entry.new", speaker=b.label), b.text, b.form) for b in prompt)]:
        yield Span(f"\n{block.label}\n" if block.label else "\n", "italic")
        yield Span(block.text or "".join(map(_marked, block.changes)), STYLES[block.form])


class Pages:
    """Short entries share a page. A long one starts its own, and goes on over as many as it needs."""

    def __init__(self, listed: Sequence[Entry], t: Translator) -> None:
        self.pages: list[list[Span]] = []
        self.starts: dict[int, int] = {}  # from an entry's number to the index of its first page
        self._room = 0
        for entry in listed:
            pieces = list(spans(entry, t))
            if not self._fits(sum(utf16_length(piece.text) for piece in pieces), len(pieces)):
                self._new_page()
            self.starts[entry.number] = len(self.pages) - 1
            continued = Span(f"\n\n{t('entry.continued', step=line(name(entry), 80))}\n", "bold")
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
