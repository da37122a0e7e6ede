"""Teaching and unteaching: /lessons, /remember, /forget, and what 👍 and 👎 set off."""

import time
from dataclasses import replace

from bot.commands import erasure, runs
from bot.commands.desk import Caller, Desk, Pressed, Said, number
from bot.views import lists
from bot.views.lists import PAGE_SIZE
from bot.views.screen import Button, Screen
from core.events import Lesson
from core.learning import learn_from
from core.ports import MAX_LESSON, NewLesson, RunRecord


async def lessons(desk: Desk, caller: Caller, said: Said) -> Screen:
    return await lessons_page(desk, caller, 1)


async def lessons_page(desk: Desk, caller: Caller, page: int) -> Screen:
    found = await desk.store.lessons.recent(caller.chat, PAGE_SIZE + 1, (page - 1) * PAGE_SIZE)
    return lists.lessons(found, page, caller.t)


async def remember(desk: Desk, caller: Caller, said: Said) -> Screen:
    text = said.text or said.quote
    if not 0 < len(text) <= MAX_LESSON:
        return Screen.of(caller.t("lesson.too_long" if text else "lesson.usage", size=MAX_LESSON))
    lesson = await desk.store.lessons.add(NewLesson(caller.chat, caller.user, "told", text))
    return Screen.of(caller.t("lesson.kept" if lesson else "lesson.full", lesson=lesson))


async def forget(desk: Desk, caller: Caller, said: Said) -> Screen:
    if said.text.lower() in ("all", "全部", "所有"):
        return erasure.confirmation(caller)
    lesson = await _own_lesson(desk, caller, said.text)
    if lesson is None:
        return Screen.of(caller.t("reply.no_such_lesson"))
    await desk.store.lessons.delete(lesson.id)
    return Screen.of(caller.t("reply.forgotten", lesson=lesson.id))


async def press_rate(desk: Desk, caller: Caller, record: RunRecord, argument: str) -> Pressed:
    rating = 1 if argument == "1" else -1
    await desk.store.runs.rate(record.id, rating)
    await learn_from(desk.store, await desk.engine.trajectory(replace(record, rating=rating)))
    if rating > 0:
        await desk.store.corrections.close(caller.holder, run=record.id)
        return Pressed(caller.t("reply.rated"))
    await desk.store.corrections.ask(caller.holder, record.id, time.time() + desk.settings.wait_timeout)
    skip = Button(caller.t("lesson.skip"), f"skip:{record.id}")
    return Pressed(
        caller.t("reply.rated"), send=Screen.of(caller.t("lesson.what_was_wrong", run=record.id), buttons=[[skip]])
    )


async def press_skip(desk: Desk, caller: Caller, record: RunRecord, argument: str) -> Pressed:
    await desk.store.corrections.close(caller.holder, run=record.id)
    return Pressed(replace=Screen.of(caller.t("reply.rated")))


async def take_as_correction(desk: Desk, caller: Caller, said: Said) -> Screen | None:
    """None if the sender was not asked what was wrong, or this is no reply to that."""
    run = await desk.store.corrections.awaited(caller.holder, caller.origin, time.time())
    record = await desk.store.runs.get(run) if run else None
    if record is None or not said.text or said.forwarded or said.files or said.replied_run not in (None, run):
        return None
    if len(said.text) > MAX_LESSON:
        return Screen.of(caller.t("lesson.too_long", size=MAX_LESSON))
    lesson = await desk.store.lessons.add(
        NewLesson(caller.chat, caller.user, "correction", said.text, record.request.text, run)
    )
    await desk.store.corrections.close(caller.holder, caller.origin)
    if lesson is None:
        return Screen.of(caller.t("lesson.full"))
    choices = [
        [Button(caller.t("button.retry"), f"rerun:{record.id}:{record.request.mode}")],
        [Button(caller.t("lesson.was_a_request"), f"unlearn:{lesson}:{record.id}")],
    ]
    return Screen.of(caller.t("lesson.kept", lesson=lesson), buttons=choices)


async def press_unlearn(desk: Desk, caller: Caller, subject: str, run: str) -> Pressed:
    """Someone who overlooked the question has sent their next request instead."""
    lesson = await _own_lesson(desk, caller, subject)
    if lesson is None or lesson.source != "correction":
        return Pressed(caller.t("reply.closed"))
    declined = await runs.start(desk, caller, Said(lesson.text), None)
    if not declined and lesson.run == number(run):  # or it was merged into an older one, which stays
        await desk.store.lessons.delete(lesson.id)
    return Pressed(send=declined) if declined else Pressed(replace=Screen.of(caller.t("lesson.asked_instead")))


async def _own_lesson(desk: Desk, caller: Caller, text: str) -> Lesson | None:
    lesson = await desk.store.lessons.get(number(text) or 0)
    return lesson if lesson and caller.owns(lesson.chat, lesson.user) else None
