"""Telling what a request wants of the documents, and of which."""

from dataclasses import dataclass
from typing import Literal

from core.domain.events import DocumentOutline
from core.routing import Route
from core.routing import patterns as p
from core.routing.document_requests import (
    asks_for_summary,
    is_question,
    may_mean_other_pages,
    means_a_document,
    named_files,
    names_no_subject,
    needs_whole_text,
    pages_wanted,
)
from core.routing.instruction import read
from core.runtime.run import Run
from core.tools.registry import builtin_tools
from core.tools.toolbox import cued_tools

NOT_ABOUT_FACTS = {"greeting", "chat", "translation", "given_text", "for_later", "link", "follow_up", "revision"}
MAX_QUESTION_WORDS = 60


@dataclass(frozen=True)
class Reading:
    """What is to be read before a model is asked."""

    kind: Literal["document_summary", "document_pages"]
    documents: tuple[DocumentOutline, ...]
    ranges: tuple[tuple[int, int], ...] = ()  # all the pages, if there are none


def reading_for(run: Run) -> Reading | None:
    """Return what to read if the request names pages of a document, or needs all of one, as a summary does."""
    text = run.request.text
    if read(text).has(p.REMEMBER, p.LATER) or not run.can_call("read_document"):
        return None
    pointed_at = _pointed_at(run)
    documents = pointed_at or _under_discussion(run)
    if not documents:
        return None
    is_summary = asks_for_summary(text)
    if pages_wanted(text, 1) and (pointed_at or not may_mean_other_pages(text)):
        paged = tuple(each for each in _documents(run, shared=False).values() if each.pages)
        if paged and not pointed_at and not documents[0].pages:
            documents = paged[-1:]
        ranges = tuple(pages_wanted(text, documents[0].pages or 1))
        return Reading("document_summary" if is_summary else "document_pages", documents, ranges)
    if not (is_summary or needs_whole_text(text)):
        return None
    if not (_is_named_or_meant(run, documents) if pointed_at else _is_implied(run, documents[0])):
        return None
    # Notes on the parts serve any request but one that needs the very words.
    needs_the_words = read(text).has(p.TRANSLATE, p.EDIT) and not is_summary
    return Reading("document_pages" if needs_the_words else "document_summary", documents)


def needs_no_tool(run: Run, task: str) -> bool:
    """Whether a small model has been given the pages, and would only be distracted by tools."""
    if task not in ("document_summary", "document_pages") or not run.is_small("executor"):
        return False
    return not (read(run.request.text).has(p.MATHS, p.COMBINE, p.ACTION) or _cues_another_tool(run))


def _cues_another_tool(run: Run) -> bool:
    return bool(cued_tools(run.request.text).intersection(run.context.tools) - {"read_document"})


def documents_referred_to(run: Run) -> tuple[DocumentOutline, ...]:
    """Return the documents that came with a request or that it speaks of, as in "my note"."""
    request = read(run.request.text)
    if pointed_at := _pointed_at(run):
        return pointed_at
    if not request.has(p.FILE_PART, p.OWN_DATA) or request.has_passage:
        return ()
    return _under_discussion(run) or tuple(_documents(run).values())


def refers_to_a_table(run: Run) -> bool:
    """Whether the request speaks of a table that was sent earlier."""
    tables, request = [file.name for file in run.context.files if file.tables], read(run.request.text)
    if not tables or run.request.files or request.has_passage or not run.can_call("sql"):
        return False
    return bool(named_files(run.request.text, tables)) or (
        request.has(p.OWN_DATA) and not _documents(run, shared=False)
    )


def _documents(run: Run, *, shared: bool = True) -> dict[str, DocumentOutline]:
    files = [file for file in run.context.files if shared or not file.is_shared]
    return {document.name: document for file in files for document in file.documents}


def _pointed_at(run: Run) -> tuple[DocumentOutline, ...]:
    """Return the documents that came with the request, or else those that it names."""
    documents = _documents(run)
    names = run.request.files or named_files(run.request.text, documents)
    return tuple(documents[name] for name in names if name in documents)


def _under_discussion(run: Run) -> tuple[DocumentOutline, ...]:
    """Return the document last sent or named in the conversation, or else the chat's newest, or the only shared one."""
    if run.request.files:  # it is about the table or picture that came with it
        return ()
    documents = _documents(run)
    for turn in reversed(run.context.history):
        cited = [name for name in documents if name in turn.answer]
        for name in (*turn.files, *named_files(turn.request, documents), *cited):
            if name in documents:
                return (documents[name],)
    if own := _documents(run, shared=False):
        return tuple(own.values())[-1:]
    return tuple(documents.values()) if len(documents) == 1 else ()


def _is_named_or_meant(run: Run, documents: tuple[DocumentOutline, ...]) -> bool:
    """Whether a summary is of the documents themselves. "Summarise the returns in May" is not one of returns.md."""
    text = run.request.text
    if run.request.files or means_a_document(text):
        return True
    return any(each.name.lower() in text.lower() for each in documents) or names_no_subject(text, list(_documents(run)))


def _is_implied(run: Run, document: DocumentOutline) -> bool:
    """Whether a summary that names no file is of this document, and not of a table, a quote or the last answer."""
    text, history = run.request.text, run.context.history
    if run.request.quote and document.name not in run.request.quote:
        return False
    newest = [file for file in run.context.files if file.kind != "picture"][-1]
    if means_a_document(text):
        return newest.kind == "document" or not names_no_subject(text, ["file", "report", "文件", "报告"])
    is_at_hand = not history or document.name in history[-1].files or document.name in history[-1].answer
    return names_no_subject(text) and is_at_hand and newest.kind == "document"


def is_document_question(run: Run, guess: Route) -> bool:
    """Whether a small model is asked something that a few passages may answer, and that calls for no other tool."""
    text, tools = run.request.text, run.context.tools
    if not (run.is_small("executor") and "search_documents" in tools and _documents(run) and is_question(text)):
        return False
    request = read(text)
    if guess.reason in NOT_ABOUT_FACTS or request.length > MAX_QUESTION_WORDS or run.request.quote:
        return False
    if request.has(p.POLITE_ORDER) or (guess.reason == "arithmetic" and request.has(p.MATHS, p.QUANTITY)):
        return False
    if any(not file.documents for file in run.context.files if file.name in run.request.files):
        return False
    if _cues_another_tool(run):
        return False
    # "Where is my order 1042?" is for the owner's tools, whatever the policy says about orders.
    has_owner_tools = any(name not in builtin_tools() for name in tools)
    return request.has(p.IN_DOCUMENT) or not (has_owner_tools and request.has(p.MINE, p.NUMBER, p.TROUBLE))
