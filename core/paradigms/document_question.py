"""A small model's question about documents: code finds the passages and cites them, and the model only answers."""

from core.checks.nothing_found import says_nothing_found
from core.domain.messages import ToolCall
from core.domain.step_keys import PASSAGES
from core.files.documents.citation_labels import read_passages
from core.files.documents.retrieval import coverage, stems
from core.paradigms.document_tasks import documents_referred_to
from core.paradigms.messages import View, build_prompt, request_text, system_message, trimmable
from core.prompts import examples, prompt_text
from core.routing.instruction import read
from core.routing.patterns import RECENT
from core.runtime.run import Outcome, Run
from core.text.language import language_of

MAX_PASSAGES = 3
MAX_TOKENS = 120
MIN_COVERAGE = 0.5  # of the question's key words; with fewer, the documents are probably about something else


async def answer_from_documents(run: Run) -> Outcome | None:
    """Return None if the passages do not fit the question or give no answer, so that the tool loop can try."""
    run, question = run.scope(PASSAGES), run.request.text
    (result,) = await run.call_tools([ToolCall("search_documents", {"query": question})])
    passages = read_passages(result.output, result.sources)[:MAX_PASSAGES]
    text = "\n\n".join(text for _, text in passages)
    if not passages or (coverage(question, text) < MIN_COVERAGE and not documents_referred_to(run)):
        return None
    if await run.read_steering():  # the passages were found for the question as it first stood
        return None

    instructions = system_message(run, prompt_text("documents", "question_system"))
    opening = [instructions, *examples("documents", group=f"question_{language_of(question)}")]
    task = trimmable(prompt_text("documents", "question", passages=text, question=request_text(run)))
    view = View(summary=False, lessons=True, today=read(question).has(RECENT))
    turn = await run.ask_executor(build_prompt(run, opening, view, [task]), max_tokens=MAX_TOKENS)
    if not turn.answer or says_nothing_found(turn.answer):
        return None
    return Outcome(f"{turn.answer} [{_source(question, turn.answer, passages)}]", "done", (result,))


def _source(question: str, answer: str, passages: list[tuple[str, str]]) -> str:
    """Return the label of the passage that holds most of what the answer adds to the question."""
    added = set(stems(answer)) - set(stems(question))
    return max(passages, key=lambda passage: len(added.intersection(stems(passage[1]))))[0]
