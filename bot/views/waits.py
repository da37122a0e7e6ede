"""Messages that ask a person for something: an answer, an approval, a mode to retry in."""

from bot.views.arguments import argument_lines, escape_invisible
from bot.views.chat_message import Button, ChatMessage, Span, in_rows
from bot.views.customer import for_reader
from bot.views.translator import Translator, shorten
from core.domain.events import Answered, Asked, Planned, ToolFinished
from core.domain.records import RunRecord
from core.domain.step_keys import StepKey
from core.domain.trajectory import ToolUse, Trajectory
from core.paradigms.registry import PARADIGMS, RECIPE
from core.text.words import name_in_words
from core.tools.registry import traits_of

WITH_REASON = "why"  # a Reject button without it rejects at once
EXCERPT, FINDING = 400, 160  # characters
MAX_LINES = 3


def prompt(trajectory: Trajectory, asked: Asked, t: Translator) -> ChatMessage:
    record = trajectory.record
    so_far = Trajectory(record, trajectory.events[: trajectory.events.index(asked)])
    if asked.about == "approval":
        return _approval(so_far, asked, t)
    if asked.about == "question":
        text, *options = (for_reader(each, so_far, t) for each in (asked.text, *asked.options))
        if record.request.anonymous:  # a press names a real user, who cannot be matched to the asker
            return ChatMessage.of("\n• ".join([text, *options]))
        rows = [[Button(shorten(option, 60), f"option:{asked.wait}:{n}")] for n, option in enumerate(options)]
        return ChatMessage.of(text, buttons=rows)
    steps = "\n".join(f"{step.id}. {step.text}" for step, change in so_far.steps() if change.state == "pending")
    question = t("ask.plan_of", who=requester(record), run=record.id) if record.request.anonymous else t("ask.plan")
    outcomes = [event for event in so_far.events if isinstance(event, Planned | Answered)]
    if isinstance(outcomes[-1], Answered):
        question = f"{t('ask.plan_unchanged')} {question}"
    buttons = [_decide(asked, t, offers_reason=False)]
    return ChatMessage.of(for_reader(steps, so_far, t), "\n\n", question, buttons=buttons)


def _approval(so_far: Trajectory, asked: Asked, t: Translator) -> ChatMessage:
    record, tool, arguments = so_far.record, asked.text, asked.arguments or {}
    # The requester knows their own reasons for refusing a guarded call, and can simply say what they want next.
    buttons = [_decide(asked, t, offers_reason=not asked.guard)]
    why = f"\n\n{t('ask.guard')}" if asked.guard else ""
    question = t.get(f"approval.{tool}", "")
    labels = [t.get(f"argument.{tool}_{name}", "") for name in arguments]
    # An owner's tool may have taken a built-in tool's name, and must not be described as that tool.
    if asked.guard and question and labels and all(labels):
        lines = argument_lines(zip(labels, arguments.values(), strict=True), t)
        whose = "" if t.for_customer else f"\n{t('arguments.requester', who=requester(record), run=record.id)}"
        return ChatMessage.of(Span(question, "bold"), *lines, whose, why, buttons=buttons)
    if t.for_customer:
        heading = " ".join(filter(None, [t("desk.go_ahead"), for_reader(shorten(asked.purpose, 200), so_far, t)]))
        lines = argument_lines(((name_in_words(name).capitalize(), value) for name, value in arguments.items()), t)
        return ChatMessage.of(Span(heading, "bold"), *lines, why, buttons=buttons)

    use = next((use for use in reversed(so_far.tool_uses()) if _is_call_of(use, asked)), None)
    return ChatMessage.of(
        Span(t("desk.approval", who=requester(record), run=record.id), "bold"),
        *request_section(so_far, t),
        *_section(t("desk.found"), _findings(so_far)),
        *_section(t("desk.reason"), [shorten(use.started.thought, EXCERPT)] if use else []),
        "\n",
        Span(t("desk.call" if arguments else "desk.call_without", tool=tool), "bold"),
        *argument_lines(arguments.items(), t),
        why,
        buttons=[[*buttons[0], _trace_button(record, t)]],
    )


def _decide(asked: Asked, t: Translator, *, offers_reason: bool) -> list[Button]:
    reject = f"reject:{asked.wait}:{WITH_REASON}" if offers_reason else f"reject:{asked.wait}"
    return [Button(t("button.approve"), f"approve:{asked.wait}"), Button(t("button.reject"), reject)]


def _trace_button(record: RunRecord, t: Translator) -> Button:
    return Button(t("button.trace"), f"trace:{record.id}")


def _is_call_of(use: ToolUse, asked: Asked) -> bool:
    return StepKey.for_approval(use.started.digest) == asked.key


def request_section(trajectory: Trajectory, t: Translator) -> list[str | Span]:
    """Return the request, with the person's answers to the run's questions."""
    request = trajectory.record.request
    questions = {asked.key: asked.text for asked in trajectory.all(Asked) if asked.about == "question"}
    lines = [shorten(request.text or request.quote, EXCERPT)]
    for answered in [each for each in trajectory.all(Answered) if each.key in questions][-MAX_LINES:]:
        lines.append(f"{shorten(questions[answered.key])} → {shorten(answered.text, EXCERPT)}")
    return _section(t("desk.request"), lines)


def _findings(trajectory: Trajectory) -> list[str]:
    results = [one for one in trajectory.all(ToolFinished) if one.outcome == "ok" and not traits_of(one.tool).asks_user]
    return list(dict.fromkeys(shorten(result.output, FINDING) for result in results))[-MAX_LINES:]


def _section(title: str, lines: list[str]) -> list[str | Span]:
    """Set other people's words as a quotation, so that they cannot pass for the arguments."""
    quoted = escape_invisible("\n".join(filter(None, lines)))
    return ["\n", Span(title, "italic"), "\n", Span(quoted, "fold")] if quoted else []


def why_rejected(trajectory: Trajectory, asked: Asked, minutes: int, t: Translator) -> ChatMessage:
    """Return the approval with the offer to give a reason in place of its buttons."""
    offer = Span(f"▶ {t('desk.why', minutes=minutes)}", "bold")
    skip = Button(t("desk.no_reason"), f"reject:{asked.wait}")
    return ChatMessage.of(*prompt(trajectory, asked, t).spans, "\n\n", offer, buttons=[[skip]])


def settled(trajectory: Trajectory, asked: Asked, answer: Answered | None, t: Translator) -> ChatMessage:
    """Return the prompt with its outcome in place of its buttons. `answer` is None if the run ended first."""
    if answer is None:
        outcome = t("reply.closed")
    elif answer.decision == "rejected" and answer.text:
        outcome = t("desk.rejected_because", reason=shorten(answer.text, 200))
    else:
        outcome = shorten(answer.text, 200) or t(f"decision.{answer.decision}")
    return ChatMessage.of(*prompt(trajectory, asked, t).spans, "\n", Span(f"▶ {outcome}", "bold"))


def retry_menu(record: RunRecord, t: Translator) -> ChatMessage:
    modes = sorted(PARADIGMS, key=lambda mode: mode == record.mode)  # the other modes first
    if record.request.recipe:
        modes.insert(0, RECIPE)
    buttons = [Button(t(f"mode.{mode}"), f"rerun:{record.id}:{mode}") for mode in modes]
    return ChatMessage.of(t("ask.retry", run=record.id), buttons=in_rows(buttons, 3))


def requester(record: RunRecord) -> str:
    """Return the requester's name and id. A name alone proves nothing, since people choose their own."""
    return f"{escape_invisible(shorten(record.request.name, 40))} ({record.request.user})"
