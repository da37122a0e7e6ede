"""Reading a document in order."""

from collections.abc import Sequence
from pathlib import PurePath

from core.domain.errors import ToolError
from core.domain.files import Passage
from core.domain.records import StoredFile
from core.domain.step_keys import StepKey
from core.files.catalogue import visible_documents
from core.files.documents.citation_labels import label
from core.files.documents.parts import first_that_fit, pages_text, places_of, ranges_for, read_ranges
from core.routing.document_requests import READING_CUE
from core.support.threads import in_thread
from core.tools.decorator import Output, ToolContext, builtin

MAX_NAMES_LISTED = 20
BYTES_A_TOKEN = 3  # as prompts are estimated
WHOLE_TOKENS = 600_000  # keeps a result under the limit of what is stored


@builtin(order=121, needs="document", only_looks_up=True, cue=READING_CUE.pattern)
async def read_document(context: ToolContext, name: str, pages: str = "") -> Output:
    """Read a document in order, a part at a time. `pages` is like "3" or "5-9"; leave it out to start at page 1."""
    file = _named(await visible_documents(context.store.files, context.request, context.run), name)
    passages = await context.store.files.passages(file.id)
    # Code that reads ahead of the model divides the text itself.
    tokens = WHOLE_TOKENS if StepKey(context.key).is_reading_ahead else context.part_tokens
    return await in_thread(_part, file.name, passages, pages, tokens)


def _named(documents: Sequence[StoredFile], name: str) -> StoredFile:
    """Return the document of this name, or else the only one whose name is like it."""
    if not documents:
        raise ToolError("The user has sent no document.")
    wanted = name.strip(" []《》\"'").casefold()
    exact = [file for file in documents if file.name == name]
    same = [file for file in documents if wanted in (file.name.casefold(), PurePath(file.name).stem.casefold())]
    alike = [file for file in documents if wanted in file.name.casefold()]
    matches = exact or same or alike
    if len(matches) == 1:
        return matches[0]
    names = [file.name for file in matches or documents]
    listed = ", ".join(names[:MAX_NAMES_LISTED]) + ("…" if names[MAX_NAMES_LISTED:] else "")
    raise ToolError(f'"{name[:100]}" is not the name of one document. Choose from: {listed}')


def _part(name: str, passages: Sequence[Passage], pages: str, tokens: int) -> Output:
    places = places_of(passages)
    if not places:
        raise ToolError(f"{name} has just been replaced or deleted. Try again.")
    last = places[-1].number
    extent = f"has no pages, so `pages` counts its parts, 1 to {last}"
    if places[-1].passage.page:
        extent = f"ends at page {last}"
    try:
        ranges = read_ranges(pages)
    except ValueError:
        raise ToolError(f'Write `pages` like "3", "5-9" or "1,4-6". {name} {extent}.') from None
    wanted = [place for place in places if any(each.holds(place) for each in ranges)]
    if not wanted:
        raise ToolError(f"There is no text at {pages[:100]}. {name} {extent}.")
    shown = first_that_fit(name, wanted, tokens * BYTES_A_TOKEN)
    text = pages_text(name, shown)
    if rest := wanted[len(shown) :]:
        following = ranges_for(rest, ranges, last)
        text += f'\n\n[{name} {extent}. For the next part, call read_document with pages="{following}".]'
    elif pages:
        text += f"\n\n[{name} {extent}.]"
    return Output(text, tuple(dict.fromkeys(label(name, place.passage) for place in shown)))
