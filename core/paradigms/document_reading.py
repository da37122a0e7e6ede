"""Reads the pages that a request is about before any mode answers it, so that even one with no tools has them.

Text that is too long for the window is summarised part by part. Code names whatever was left unread.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace

from core.domain.errors import Halt
from core.domain.events import DocumentOutline, ModelCalled, Routed, ToolFinished
from core.domain.messages import Message, ToolCall
from core.domain.step_keys import READING
from core.files.documents.citation_labels import ranges_text
from core.files.documents.parts import numbered_paragraphs, ranges_left
from core.files.remarks import remark
from core.models.tokens import estimate
from core.models.window import excerpt
from core.paradigms.document_tasks import Reading, documents_referred_to, reading_for
from core.paradigms.messages import View, build_prompt, trimmable, user_message
from core.prompts import prompt_text
from core.runtime.run import Outcome, Run
from core.text.language import language_wanted

SMALL_PART = 3000  # tokens; a small model leaves out the middle of a longer text
SHORTEST_NOTE, LONGEST_NOTE, LONGEST_SMALL_NOTE = 80, 1500, 200  # tokens
TOKENS_A_WORD = 2.5
CALLS_TO_ANSWER = {"direct": 1, "react": 1, "reflect": 2}
CALLS_TO_PLAN_AND_ANSWER = 6
REQUEST_TOKENS = 200
NOTES = View(turns="none", summary=False, today=False)


@dataclass
class Part:
    document: DocumentOutline
    numbers: list[int] = field(default_factory=list)  # of its pages, or of the tool's parts where there are none
    text: str = ""

    @property
    def label(self) -> str:
        name = self.document.name
        return f"{name}, p. {ranges_text(self.numbers)}" if self.document.pages else name


@dataclass(frozen=True)
class Material:
    """What was read."""

    text: str = ""  # for the model
    results: tuple[ToolFinished, ...] = ()
    notes: str = ""  # on the parts, which stand in for an answer that cannot be written
    gap: str = ""  # tells the user what was not read
    is_final: bool = False  # there is nothing for a model to add


def needs_reading(run: Run, routed: Routed) -> bool:
    if routed.task in ("document_summary", "document_pages"):
        return True
    return routed.mode == "direct" and run.can_call("search_documents") and bool(documents_referred_to(run))


async def answer_after_reading(run: Run, routed: Routed, answer: Callable[[], Awaitable[Outcome]]) -> Outcome:
    """Read, add what was read to every later prompt of the run, and then call `answer`."""
    reading = reading_for(run)
    material = await _read(run, reading, routed.mode) if reading else await _read_or_search(run)
    outcome = Outcome(material.notes)
    if material.text:
        run.updates += (material.text,)
    if material.text and reading:
        _drop_openings(run, reading)
    if not material.is_final:
        try:
            outcome = await answer()
        except Halt as halt:
            if not material.notes or halt.stop_reason not in ("budget", "model_error"):
                raise
            outcome = Outcome(run.trajectory.best_draft() or material.notes)
    text = "\n\n".join(filter(None, [outcome.answer, material.gap]))
    return replace(outcome, answer=text, results=material.results + outcome.results)


def _drop_openings(run: Run, reading: Reading) -> None:
    """Describe these documents by name only, as their openings would crowd out what was read."""
    names = {document.name for document in reading.documents if not document.is_shown_whole}
    files = [
        replace(file, text=prompt_text("documents", "stored", name=file.name, size="")) if file.name in names else file
        for file in run.context.files
    ]
    run.context = replace(run.context, files=tuple(files))


async def _read(run: Run, reading: Reading, mode: str) -> Material:
    language = language_wanted(run.request.text, run.request.language)
    if reading.ranges and all(0 < each.pages < reading.ranges[0][0] for each in reading.documents):
        first = reading.documents[0]
        missing = remark("reading.no_such_page", name=first.name, last=first.pages, page=reading.ranges[0][0])
        return Material(gap=missing.text(language), is_final=True)
    documents = [each for each in reading.documents if not each.is_shown_whole]
    if not documents:
        return Material()

    pages = ",".join(f"{start}-{end}" if end > start else str(start) for start, end in reading.ranges)
    calls = [ToolCall("read_document", {"name": each.name, "pages": pages}) for each in documents]
    results = tuple(await run.scope(READING).call_tools(calls))
    text = "\n\n".join(result.output for result in results)
    room = run.limits.context_tokens // 2
    if estimate(text) <= room:
        return Material(prompt_text("documents", "read_ahead", text=text), results)

    is_summary = reading.kind == "document_summary"
    size = min(room, SMALL_PART) if is_summary and run.is_small("executor") else room
    read = dict(zip(documents, results, strict=True))
    parts = [part for document, result in read.items() for part in _parts(document, result, size)]
    if not is_summary:
        gap = _gap(parts[1:], read, "window", language)
        return Material(prompt_text("documents", "read_ahead", text=parts[0].text), results, gap=gap)
    taken, why = await _take_notes(run, parts, _calls_for_notes(run, mode))
    notes, gap = "\n\n".join(taken), _gap(parts[len(taken) :], read, why, language)
    is_final = not taken or estimate(notes) > room  # cutting the notes would drop pages unseen
    return Material(prompt_text("documents", "notes", text=notes), results, notes, gap, is_final)


async def _read_or_search(run: Run) -> Material:
    """For a mode with no tools: read the documents that the request refers to if they are short, or else search."""
    unseen = tuple(each for each in documents_referred_to(run) if not each.is_shown_whole)
    is_short = sum(each.characters for each in unseen) <= run.limits.context_tokens // 3
    if not unseen or (is_short and len(unseen) == 1 and run.can_call("read_document")):
        return await _read(run, Reading("document_pages", unseen), "direct")
    results = tuple(await run.scope(READING).call_tools([ToolCall("search_documents", {"query": run.request.text})]))
    return Material(prompt_text("documents", "read_ahead", text=results[0].output), results)


def _parts(document: DocumentOutline, result: ToolFinished, size: int) -> list[Part]:
    """Divide a result into parts of at most `size` tokens: between pages, unless one page is longer than that."""
    paragraphs = numbered_paragraphs(document.name, result.output) if result.outcome == "ok" else []
    page_sizes: dict[int, int] = {}
    for number, paragraph in paragraphs:
        page_sizes[number] = page_sizes.get(number, 0) + estimate(paragraph) + 1
    parts: list[Part] = []
    used = 0
    for number, paragraph in paragraphs:
        needed, whole_page = estimate(paragraph) + 1, page_sizes.pop(number, 0)
        if not parts or used + max(needed, whole_page if whole_page <= size else 0) > size:
            parts.append(Part(document))
            used = 0
        parts[-1].numbers.append(number)
        parts[-1].text += f"{paragraph}\n\n"
        used += needed
    return parts


def _calls_for_notes(run: Run, mode: str) -> int:
    """Return the calls to spare. Only those before the route are counted as spent, since a replay holds later ones."""
    events = run.trajectory.events
    before_route = events[: events.index(run.trajectory.all(Routed)[0])]
    left = run.limits.max_model_calls - sum(isinstance(event, ModelCalled) for event in before_route)
    return max(left - CALLS_TO_ANSWER.get(mode, CALLS_TO_PLAN_AND_ANSWER), 1)


async def _take_notes(run: Run, parts: Sequence[Part], calls: int) -> tuple[list[str], str]:
    """Return a note on each part from the first, and the reason for stopping if that is before the last."""
    longest = LONGEST_SMALL_NOTE if run.is_small("executor") else LONGEST_NOTE
    tokens = max(min(run.limits.context_tokens // 3 // min(len(parts), calls), longest), SHORTEST_NOTE)
    request = excerpt(run.request.text, REQUEST_TOKENS)
    task = user_message(prompt_text("documents", "part_task", request=request, words=int(tokens / TOKENS_A_WORD)))
    opening = [Message("system", prompt_text("documents", "part_system"))]
    view = None if run.is_small("executor") else NOTES  # a small model gets the facts only to write the answer
    scope, notes = run.scope("notes"), list[str]()
    for part in parts[:calls]:
        if notes and _is_short_of_time(run, len(notes)):
            return notes, "time"
        await scope.read_steering()
        try:
            turn = await scope.ask_executor(
                build_prompt(run, opening, view, [trimmable(part.text), task]), max_tokens=tokens
            )
        except Halt as halt:
            if not notes or halt.stop_reason not in ("budget", "model_error"):
                raise
            return notes, halt.stop_reason
        if not turn.answer:
            return notes, "model_error"
        notes.append(f"[{part.label}]\n{turn.answer}")
    return notes, "budget"


def _is_short_of_time(run: Run, done: int) -> bool:
    """Whether another note might leave no time for the answer. It goes by recorded times, so a replay agrees."""
    calls = [call for call in run.trajectory.all(ModelCalled) if call.key.startswith("notes/")][:done]
    return calls[-1].at + 3 * max(call.seconds for call in calls) > run.time_limit


def _gap(unread: Sequence[Part], read: dict[DocumentOutline, ToolFinished], why: str, language: str) -> str:
    """Name the pages of the unread parts, and those past the most that one call of the tool returns."""
    lines = []
    for document, result in read.items():
        numbers = [number for part in unread if part.document == document for number in part.numbers]
        if ranges := ranges_text([*numbers, *ranges_left(result.output)]):
            key = "reading.pages" if document.pages else "reading.parts"
            lines.append(remark(key, name=document.name, ranges=ranges).text(language))
    return " ".join(["⚠", *lines, remark(f"reading.why_{why}").text(language)]) if lines else ""
