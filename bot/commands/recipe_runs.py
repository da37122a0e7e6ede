"""The requests behind /run, and behind the firings of scheduled recipes and of watches."""

import re
from collections.abc import Sequence
from dataclasses import replace

from bot.commands.context import AppContext
from core.domain.events import Problem
from core.domain.recipes import RecipeRun, StoredRecipe, Watch
from core.domain.records import Request
from core.recipes.binding import bind
from core.recipes.watches import next_watch
from core.routing.file_requests import only_asks_for_file
from core.runtime.engine import Declined

RUN = re.compile(r"/run(?:@\w+)?(?![a-z_])\s*(.*)", re.ASCII | re.DOTALL | re.IGNORECASE)
WATCH = re.compile(r"/watch(?![a-z_])\s*(.+)", re.DOTALL)


def find_recipe(recipes: Sequence[StoredRecipe], text: str) -> tuple[StoredRecipe | None, str]:
    """Return the recipe with the longest name that the text begins with, and the words after that name."""
    text = " ".join(text.split())
    for stored in sorted(recipes, key=lambda one: -len(one.name)):
        # No space is needed before Chinese text.
        if found := re.match(rf"{re.escape(stored.name)}(?![a-z0-9_-])[\s,，:：]*", text, re.IGNORECASE):
            return stored, text[found.end() :]
    return None, text


async def recipe_request(app: AppContext, request: Request, stored: StoredRecipe, extra: str = "") -> Request:
    """Make the request run a recipe, on the request's files or else the newest that fit. Raises Declined."""
    recipe, files = stored.recipe, await app.store.files.of(request.chat, earlier=True)
    sent = [file for file in files if file.name in request.files and not file.is_earlier]
    binding = bind(recipe.tables, files, request.files)
    bound = binding.files if binding else ()
    tabular = [file for file in sent if file.contents.kind == "table" or file.name in bound]
    if recipe.tables and sent and not tabular:
        raise Declined(Problem("recipe_needs_table", sent[0].name))
    if binding is None:
        raise Declined(Problem("recipe_no_table", "; ".join(", ".join(table.columns) for table in recipe.tables)[:300]))
    others = [file for file in sent if not (recipe.tables and file in tabular)]
    if recipe.attachment and not others:
        others = [file for file in files if file.contents.kind == recipe.attachment][-1:]
        if not others:
            raise Declined(Problem("recipe_no_file"))
    binding = replace(
        binding,
        files=(*binding.files, *(file.name for file in others)),
        newest_file=max([binding.newest_file, *(file.id for file in others)]),
    )
    return replace(
        request,
        text=f"{recipe.request}\n{extra}".strip(),
        quote=request.quote or recipe.quote,
        files=binding.files,
        mode="recipe",
        conversation=False,  # or last week's figures would count as sources
        recipe=RecipeRun(stored.name, recipe, binding, adds_request=bool(extra) and not only_asks_for_file(extra)),
    )


async def firing_request(app: AppContext, request: Request) -> Request:
    """Complete a schedule's request if its task is "/run name" or "/watch task"."""
    if found := RUN.fullmatch(request.text):
        return await _recipe_firing(app, request, found[1])
    if found := WATCH.fullmatch(request.text):
        return await _watch_firing(app, replace(request, text=found[1]))
    return request


async def _recipe_firing(app: AppContext, request: Request, words: str) -> Request:
    """If the recipe cannot start, the run ends at once with the reason, which is how the chat hears of it."""
    stored, extra = find_recipe(await app.store.recipes.of(request.chat), words)
    if stored is None:
        return replace(request, mode="recipe", cannot_start=Problem("recipe_gone", words))
    try:
        request = await recipe_request(app, request, stored, extra)
    except Declined as declined:
        return replace(request, mode="recipe", cannot_start=declined.problem)
    last = await app.store.schedules.last_run(request.chat, request.schedule)
    now, before = request.recipe, last.request.recipe if last else None
    if now and before and 0 < now.binding.newest_file <= before.binding.newest_file:
        return replace(request, recipe=replace(now, no_new_file=True))
    return request


async def _watch_firing(app: AppContext, request: Request) -> Request:
    request = replace(request, mode="react", progress="quiet", learn=False, watch=Watch())
    last = await app.store.schedules.last_run(request.chat, request.schedule)
    if last is None or last.request.watch is None:
        return request
    watch, files = await next_watch(app.store.files, await app.engine.trajectory(last))
    return replace(request, watch=watch, files=files)
