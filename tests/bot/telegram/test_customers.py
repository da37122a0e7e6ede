"""With PROGRESS=quiet, a customer sees no tool name, setting name or raw argument."""

import re

import pytest

from bot.commands.dispatch import COMMANDS
from bot.settings import Settings
from bot.views.translator import FILES, Translator
from core.languages import languages, strings
from tests.bot.telegram.harness import COLLEAGUE, GROUP, MEMBER, OWNER, plan, texts, verdict
from tests.fakes.openai_server import Fail, call

SETTINGS = [name.upper() for name in Settings.model_fields]
INTERNAL = re.compile("|".join([*SETTINGS, r"refund\b|subscribe|dump|[a-z]_[a-z]|ARG|DETAIL|Error|[{}]|\.env"]))
REFUND, DUMP = call("refund", order_id="ARG1", amount=5), call("dump", size=3, letter="ARG")
# The request, the executor's replies, the owner's buttons and words, and the stop reason.
ENDINGS = [
    ("/react go", [DUMP, "Done, with `ask_user` and hand_over."], [], "done"),
    ("/react go", [DUMP] * 3 + ["Partly."], [], "loop"),
    ("/react go", [*(call("dump", size=size) for size in range(4)), "Partly."], [], "max_steps"),
    ("/react go", [DUMP, Fail(401, "DETAIL")], [], "model_error"),
    ("/react go", [call("search", query="ARG"), "It is 98,765."], [], "done"),
    ("/react go", [call("no_such", what="ARG"), "I could not."], [], "done"),
    ("/react go", [call("refund", order_id="ARG"), "The order_id is missing."], [], "tool_failure"),
    ("/react go", [REFUND, Fail(401, "DETAIL")], ["Approve"], "model_error"),
    ("/react go", [REFUND], ["Reject", "No reason"], "rejected"),
    ("/react go", [REFUND, "Sorry."], ["Reject", "DETAIL, see refund_policy"], "rejected"),
    ("/reflect go", ["Draft one.", "Draft two."], [], "not_passed"),
    ("/plan go", [Fail(401, "DETAIL")], [], "model_error"),
    ("/react go", [call("hand_over", summary="ARG")], [], "handed_over"),
]


def leaks(tg, chat):
    shown = [text for sent in tg.messages(chat) for text in (*sent.versions, *sent.buttons, sent.filename or "")]
    return [text for text in (*shown, *(draft.text for draft in tg.drafts)) if INTERNAL.search(text)]


@pytest.mark.parametrize(("chat", "user", "language"), [(COLLEAGUE, COLLEAGUE, "en"), (GROUP, MEMBER, "zh")])
async def test_no_ending_shows_anything_internal(unstarted, tg, ai, shop, chat, user, language):
    bot = unstarted
    await bot.start(progress="quiet", max_steps=4, max_attempts=2)
    await bot.say("/start")
    shop.break_down("search")
    ai.script("planner", plan("ARG", "ARG2"))
    ai.script("evaluator", verdict(3, "DETAIL"), verdict(4, "DETAIL"))
    ai.script("reflector", *["DETAIL"] * 2)
    for text, replies, decisions, stop_reason in ENDINGS:
        script = list(replies)
        ai.respond = lambda request, script=script: script.pop(0) if len(script) > 1 else script[0]
        await bot.say(text, chat=chat, user=user, language=language)
        for step in decisions:
            approval = tg.messages(OWNER)[-1]
            await (bot.press(approval, step) if step in approval.buttons else bot.say(step))
        assert bot.endings[-1] == stop_reason, replies
    answer = tg.messages(chat)[0]
    for data in (
        "trace:1",
        "trace_page:1:1",
        "trace_html:1",
        "save:1",
        "history:1",
        "recipes:1",
        "retry:1",
        "rate:1:-1",
    ):
        await bot.press(answer, data=data, user=user)
    assert leaks(tg, chat) == [] and leaks(tg, OWNER)


async def test_no_command_or_refusal_shows_anything_internal(unstarted, tg, ai):
    bot = unstarted
    await bot.start(progress="quiet")
    ai.script("executor", DUMP, "Done.")
    await bot.say("/react go", user=COLLEAGUE)
    ai.respond = lambda request: "Done."
    for text in ("/settings progress card", *(f"/{name}" for name in COMMANDS), "/save it", f"/remember {'x ' * 600}"):
        await bot.say(text, user=COLLEAGUE)
    tg.upload("note.ogg", b"sound", kind="voice", user=COLLEAGUE)
    await bot.settled()
    assert leaks(tg, COLLEAGUE) == [] and not bot.rows("SELECT 1 FROM chat_settings WHERE settings LIKE '%card%'")


async def test_a_customer_sees_what_they_approve_and_can_ask_for_a_person(unstarted, tg, ai, shop):
    bot = unstarted
    await bot.start(progress="quiet")
    ai.script("executor", call("subscribe", topic="tea"), "Done.")
    approval = await bot.say("/react go", user=COLLEAGUE)
    assert approval.text == "Shall I go ahead? Subscribe the user to a topic.\n• Topic: tea"
    await bot.press(approval, "Approve", user=COLLEAGUE)
    answer = tg.messages(COLLEAGUE)[-1]
    assert list(answer.buttons) == ["Retry", "👍", "👎", "Talk to a person"]
    await bot.press(answer, "Talk to a person", user=COLLEAGUE)
    await bot.say("Hello", reply_to=tg.messages(OWNER)[-1])
    assert "They were told: Done." in texts(tg, OWNER)[0] and texts(tg, COLLEAGUE)[-1] == "Support:\nHello"


async def test_a_run_that_began_before_the_setting_shows_no_more_steps(bot, tg, ai):
    ai.script("executor", call("ask_user", question="Which?"), DUMP, "Done.")
    await bot.say("/react go", user=COLLEAGUE)
    await bot.restart(progress="quiet")
    assert (await bot.say("That one", user=COLLEAGUE)).text == "Done." and leaks(tg, COLLEAGUE) == []


@pytest.mark.parametrize("language", languages())
def test_no_problem_names_a_setting_or_its_detail(language):
    t, keys = Translator(language, for_customer=True), strings(language, *FILES)
    said = [t(key, detail="DETAIL", setting="MODEL") for key in keys if key.startswith("problem.")]
    assert said and not any(map(INTERNAL.search, said))
    replaced = {key.removeprefix("customer.") for key in keys if key.startswith("customer.")}
    assert replaced - {key.replace(".", "_") for key in keys} == {"problem"}
