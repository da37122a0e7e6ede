"""Searching the chat's documents."""

from core.domain.errors import ToolError
from core.files.catalogue import visible_documents
from core.files.documents.citation_labels import labelled_passages
from core.files.documents.retrieval import find_passages
from core.tools.decorator import Output, ToolContext, builtin

MAX_PASSAGES = 4
NO_MATCH = "No passage matches. Try other words once; then say that the documents do not cover it."


@builtin(order=120, needs="document", only_looks_up=True, searches=True)
async def search_documents(context: ToolContext, query: str) -> Output:
    """Find passages in the user's documents by key words, in the documents' language."""
    files = await visible_documents(context.store.files, context.request, context.run)
    names = {file.id: file.name for file in files}
    if not names:
        raise ToolError("The user has sent no document.")
    found = await find_passages(context.store.files, list(names), query, MAX_PASSAGES)
    text, labels = labelled_passages([(names[file], passage) for file, passage in found])
    return Output(text or NO_MATCH, labels)
