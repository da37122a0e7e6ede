"""A small model's commentary on a report. The report is complete without it, so a doubtful one is left out."""

from collections.abc import Sequence

from core.domain.events import Drafted, Report, ToolFinished
from core.domain.messages import Message
from core.paradigms.messages import user_message
from core.prompts import examples, prompt_text
from core.runtime.run import Outcome, Run
from core.text.language import language_of

MAX_TOKENS = 120
SENTENCE_ENDS = (".", "。")


async def comment_on(run: Run, report: Report, results: Sequence[ToolFinished]) -> Outcome:
    language = language_of(run.request.text, run.request.language)
    worked = examples("executor", [language], "commentary_examples")
    messages = [
        Message("system", prompt_text("executor", f"commentary_{language}")),
        *worked,
        user_message(report.findings),
    ]
    comment = (await run.ask_executor(messages, max_tokens=MAX_TOKENS)).answer.strip()
    usable = is_usable(comment, language) and comment not in (example.text for example in worked)
    answer = f"{report.text}\n\n{comment}" if usable else report.text
    await run.record(Drafted(1, answer))
    checked = await run.check(answer)
    return Outcome(report.text if checked.faults else answer, "done", tuple(results))


def is_usable(comment: str, language: str) -> bool:
    """One finished paragraph in the right language. It holds no figure, which a small model would mislabel."""
    finished = comment.endswith(SENTENCE_ENDS) and "\n" not in comment
    return finished and language_of(comment) == language and not any(map(str.isdigit, comment))
