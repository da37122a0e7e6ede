"""/save, /run, /recipes and /watch, their buttons, and scheduling a recipe."""

import re
from dataclasses import replace
from itertools import count

from bot.commands import schedules
from bot.commands.context import AppContext, ButtonResult, Caller, UserMessage, own_run, parse_id
from bot.commands.recipe_runs import RUN, find_recipe, recipe_request
from bot.commands.runs import build_request
from bot.views import recipes as view
from bot.views.chat_message import ChatMessage
from bot.views.translator import shorten
from core.domain.recipes import Recipe, StoredRecipe
from core.domain.records import RunRecord, Schedule
from core.recipes.saving import draft_recipe
from core.routing import route
from core.runtime.engine import Declined
from storage.search.history import RunFilter

MAX_RECIPES = 50  # in one chat
MAX_NAME = 40  # characters
MAX_CALLS = 20
MAX_SIZE = 20_000  # characters of a recipe's request and arguments
RECENT_RUNS = 200  # searched for the last one, which may lie behind many firings of a watch
NAME = re.compile(r"\w[\w .-]*")


async def save(app: AppContext, caller: Caller, message: UserMessage) -> ChatMessage:
    name = " ".join(message.text.strip("\"'“”「」").split())
    if name and not (len(name) <= MAX_NAME and NAME.fullmatch(name)):
        return caller.reply("recipe.bad_name", size=MAX_NAME)
    if message.replied_run:
        record = await own_run(app, caller, message.replied_run)
        return await _save(app, caller, record, name) if record else caller.reply("reply.not_yours")
    recent = await app.store.history.find(RunFilter(caller.chat, caller.user), RECENT_RUNS)
    for record in recent:
        request = record.request
        was_asked_for = request.recipe or not (request.schedule or request.schedule_draft)
        if request.topic == caller.topic and was_asked_for and route(request.text).reason != "greeting":
            return await _save(app, caller, record, name)
    return caller.reply("recipe.nothing_to_save")


async def press_save(app: AppContext, caller: Caller, record: RunRecord, argument: str) -> ButtonResult:
    return ButtonResult(send=await _save(app, caller, record, ""))


async def _save(app: AppContext, caller: Caller, record: RunRecord, name: str) -> ChatMessage:
    trajectory = await app.engine.trajectory(record)
    if trajectory.finished is None:
        return caller.reply("recipe.unfinished", run=record.id)
    if not trajectory.finished.answer or trajectory.finished.stop_reason in ("tool_failure", "stopped"):
        return caller.reply("recipe.failed_run", run=record.id)
    draft = await draft_recipe(app.store, trajectory)
    recipe, existing = draft.recipe, await app.store.recipes.of(caller.chat)
    if draft.acting and not recipe.calls:
        return caller.reply("recipe.only_effects", tools=view.calls_text(draft.acting, caller.t))
    if len(recipe.calls) > MAX_CALLS or len(f"{recipe.request}{recipe.quote}{recipe.calls}") > MAX_SIZE:
        return caller.reply("recipe.too_large", count=MAX_CALLS, size=MAX_SIZE)
    name = name or _default_name(recipe, existing, caller)
    namesake = next((one for one in existing if one.name.casefold() == name.casefold()), None)
    if namesake and namesake.recipe.run == recipe.run:  # a double tap, or an update that is handled again
        return view.saved(namesake, draft, caller.t)
    if namesake and not caller.owns(namesake.chat, namesake.user):
        return caller.reply("recipe.name_taken", name=namesake.name)
    if not namesake and len(existing) >= MAX_RECIPES:
        return caller.reply("recipe.too_many", count=MAX_RECIPES)
    return view.saved(await app.store.recipes.put(caller.chat, caller.user, name, recipe), draft, caller.t)


def _default_name(recipe: Recipe, existing: list[StoredRecipe], caller: Caller) -> str:
    """Return the name that this run was saved under before, or else a free one that is quick to type."""
    if saved := next((one for one in existing if one.recipe.run == recipe.run), None):
        return saved.name
    is_report = any(call.tool == "report" for call in recipe.calls)
    base = caller.t("recipe.report_name" if is_report else "recipe.default_name")
    taken = {one.name.casefold() for one in existing}
    names = (f"{base}{number}" if number > 1 else base for number in count(1))
    return next(name for name in names if name.casefold() not in taken)


async def run(app: AppContext, caller: Caller, message: UserMessage) -> ChatMessage | None:
    recipes = await app.store.recipes.of(caller.chat)
    stored, extra = find_recipe(recipes, message.text)
    if not message.text and len(recipes) == 1:
        stored = recipes[0]
    if stored is None:
        return await _not_found(app, caller, message.text)
    # The message replied to is often last week's answer, which must not pass for data.
    return await _start(app, caller, stored, replace(message, quote=message.quote if message.forwarded else ""), extra)


async def _not_found(app: AppContext, caller: Caller, name: str) -> ChatMessage:
    listing = await recipes_page(app, caller, 1)
    if not name:
        return listing
    notice = ChatMessage.of(caller.t("problem.recipe_gone", detail=shorten(name, MAX_NAME)), "\n\n", *listing.spans)
    return replace(listing, spans=notice.spans)


async def _start(
    app: AppContext, caller: Caller, stored: StoredRecipe, message: UserMessage, extra: str = ""
) -> ChatMessage | None:
    try:
        await app.engine.submit(
            await recipe_request(app, await build_request(app, caller, message, None), stored, extra)
        )
    except Declined as declined:
        return ChatMessage.of(caller.t.problem(declined.problem))
    return None


async def recipes_page(app: AppContext, caller: Caller, page: int) -> ChatMessage:
    recipes = await app.store.recipes.of(caller.chat)
    return view.listing(recipes, [one for one in recipes if caller.owns(one.chat, one.user)], page, caller.t)


async def press(app: AppContext, caller: Caller, subject: str, argument: str) -> ButtonResult:
    action, _, detail = argument.partition(":")
    stored = next((one for one in await app.store.recipes.of(caller.chat) if one.id == parse_id(subject)), None)
    if stored is None:
        return ButtonResult(caller.t("reply.closed"))
    if action == "run":
        declined = await _start(app, replace(caller, message=None), stored, UserMessage(""))
        return ButtonResult(send=declined) if declined else ButtonResult(caller.t("schedule.started"))
    if action == "schedule":
        return ButtonResult(send=view.times_menu(stored, caller.t))
    if action == "at" and detail in view.TIMES:
        # Named after the menu, not the press, so that a double tap sets one schedule.
        origin = f"menu:{caller.chat}:{caller.message}:{detail}" if caller.message else None
        message = UserMessage(f"{caller.t(f'recipe.{detail}')} | /run {stored.name}")
        return ButtonResult(replace=await schedules.schedule(app, replace(caller, origin=origin), message))
    if not caller.owns(stored.chat, stored.user):
        return ButtonResult(caller.t("reply.not_yours"))
    if action == "undo" and stored.replaced and stored.recipe.run == parse_id(detail):
        await app.store.recipes.restore(stored.id)
        return ButtonResult(replace=caller.reply("recipe.restored", name=stored.name))
    if action in ("delete", "delete_all"):
        return await _delete(app, caller, stored, parse_id(detail) or 1, confirmed=action == "delete_all")
    return ButtonResult(caller.t("reply.closed"))


async def _delete(app: AppContext, caller: Caller, stored: StoredRecipe, page: int, confirmed: bool) -> ButtonResult:
    """Delete a recipe. If it is scheduled, ask first, and delete its schedules with it."""
    scheduled = await _schedules_of(app, stored)
    if not all(caller.owns(one.request.chat, one.request.user) for one in scheduled):
        return ButtonResult(send=caller.reply("recipe.scheduled_by_others", name=stored.name))
    if scheduled and not confirmed:
        return ButtonResult(replace=view.confirm_deletion(stored, scheduled, page, caller.t))
    for one in scheduled:
        await app.store.schedules.delete(one.id)
    await app.store.recipes.delete(stored.id)
    return ButtonResult(replace=await recipes_page(app, caller, page))


async def _schedules_of(app: AppContext, stored: StoredRecipe) -> list[Schedule]:
    recipes = await app.store.recipes.of(stored.chat)
    tasks = [(one, RUN.fullmatch(one.request.text)) for one in await app.store.schedules.of(stored.chat)]
    return [one for one, task in tasks if task and find_recipe(recipes, task[1])[0] == stored]


async def schedule(app: AppContext, caller: Caller, message: UserMessage) -> ChatMessage | None:
    """/schedule, which refuses at once to run a recipe that does not exist."""
    task = RUN.fullmatch(schedules.split_when(message.text)[1])
    if task and find_recipe(await app.store.recipes.of(caller.chat), task[1])[0] is None:
        return await _not_found(app, caller, task[1])
    return await schedules.schedule(app, caller, replace(message, quote="") if task else message)


async def watch(app: AppContext, caller: Caller, message: UserMessage) -> ChatMessage | None:
    when, task = schedules.split_when(message.text)
    if not (when and task) or task.startswith("/"):
        return caller.reply("watch.usage")
    return await schedules.schedule(app, caller, replace(message, text=f"{when} | /watch {task}"))
