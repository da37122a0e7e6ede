"""Makes a recipe of a finished run, and of the runs that it follows up."""

from dataclasses import dataclass, field, replace
from pathlib import PurePath

from core.domain.events import Answered, Prepared, Steered
from core.domain.ports import Store
from core.domain.recipes import Recipe, SavedCall
from core.domain.trajectory import ToolUse, Trajectory
from core.recipes.binding import sql_of
from core.recipes.calls import behind_answer, holds_old_results, is_repeatable, saved_call, tables_read
from core.recipes.copied_names import copied_names
from core.routing import route
from core.routing.file_requests import names_the_report, only_asks_for_file, turn_meant
from core.routing.instruction import read
from core.routing.patterns import ELLIPSIS, REFERS_BACK
from core.routing.report_requests import CHANGE, asks_for_report, may_change_report
from core.tools.registry import traits_of

MAX_FOLLOW_UPS = 10
MAX_FOLLOW_UP_WORDS = 20
MAX_LEAD_IN = 10  # characters before "leave out", as in "ok, now leave out…"
PRESENTING = ("chart", "send_file")  # a follow-up that calls only these adds to the run before it


@dataclass
class Draft:
    """A recipe, and what was left out of it."""

    recipe: Recipe
    acting: list[SavedCall] = field(default_factory=list)  # calls that change something or ask someone
    outdated: list[SavedCall] = field(default_factory=list)  # calls whose arguments held that day's results
    fixed_names: list[str] = field(default_factory=list)  # copied from that day's results into calls that are kept


async def draft_recipe(store: Store, trajectory: Trajectory) -> Draft:
    runs = await _with_earlier_runs(store, trajectory)
    first = runs[0].record.request
    text = "\n".join(line for run in runs for line in _typed(run) if line)
    kinds = [file.kind for file in runs[0].file_contexts if file.name in first.files and file.kind != "table"]
    draft = Draft(Recipe(text, attachment=kinds[0] if kinds else "", quote=first.quote, run=trajectory.record.id))
    for run in reversed(runs):
        await _add_steps(draft, store, run)
        if any(call.tool not in PRESENTING for call in draft.recipe.calls):
            break
    suffixes = dict.fromkeys(suffix for run in runs for suffix in _written_files(run))
    sent = {file.file for file in runs[0].file_contexts if file.name in first.files and file.kind != "table"}
    if sent <= {table.file for table in draft.recipe.tables}:  # the document's table is what the recipe needs
        draft.recipe = replace(draft.recipe, attachment="")
    draft.recipe = replace(draft.recipe, written_files=tuple(suffixes))
    return draft


def _typed(run: Trajectory) -> list[str]:
    """Return the request, the user's replies to the run's questions, and their steering."""
    replies = [answer for answer in run.all(Answered) if answer.decision == "replied" and not answer.forwarded]
    steers = [steer.text for steer in run.all(Steered) if steer not in run.late_steers()]
    return [run.record.request.text, *(reply.text for reply in replies), *steers]


async def _add_steps(draft: Draft, store: Store, run: Trajectory) -> None:
    """Put the run's calls before those that the draft has."""
    recipe, repeated = draft.recipe, run.record.request.recipe
    names_in_run: dict[str, str] = {}
    if repeated and run.route.mode == "recipe":
        calls, tables = list(repeated.recipe.calls), list(repeated.recipe.tables)
        names_in_run = repeated.binding.tables
    else:
        uses = [use for use in behind_answer(run) if not _is_written_file(use)]
        outdated = [use for use in uses if holds_old_results(use, run, f"{recipe.request}\n{recipe.quote}")]
        kept = [use for use in uses if use not in outdated]
        calls, tables = list(map(saved_call, kept)), await tables_read(store.files, run, kept)
        done = [use for use in run.tool_uses() if use.finished and use.finished.outcome == "ok"]
        done = [use for use in done if not traits_of(use.started.tool).reads_context]
        draft.acting += [saved_call(use) for use in done if not is_repeatable(use)]
        draft.outdated += map(saved_call, outdated)
        draft.fixed_names += [name for use in kept for name in copied_names(use, run, recipe.request)]
    merged = {table.name: table for table in recipe.tables}
    for table in tables:
        later = merged.pop(names_in_run.get(table.name, table.name), table)  # the same table, as a follow-up read it
        other_names = tuple(name for name in {*table.other_names, later.name} if name != table.name)
        merged[table.name] = replace(table, needed=table.needed | later.needed, other_names=other_names)
    newest_first = sorted(merged.values(), key=lambda table: -table.file)
    draft.recipe = replace(recipe, calls=(*calls, *recipe.calls), tables=tuple(newest_first))


def _written_files(run: Trajectory) -> list[str]:
    """Return the suffixes of the files that held an answer's text, not a query's rows."""
    return [PurePath(file.name).suffix for use in behind_answer(run) if _is_written_file(use) for file in use.files]


def _is_written_file(use: ToolUse) -> bool:
    return use.started.tool == "send_file" and not sql_of(saved_call(use))


async def _with_earlier_runs(store: Store, trajectory: Trajectory) -> list[Trajectory]:
    """Return the run after those that it follows up, oldest first."""
    runs, context = [trajectory], trajectory.last(Prepared)
    turns = [turn for turn in context.history if route(turn.request).reason != "greeting"] if context else []
    request = trajectory.record.request
    if only_asks_for_file(request.text):  # it may name an answer that is further back
        meant = turn_meant(turns, request.text, request.quote, report=names_the_report(request.text))
        turns = [turn for turn in turns if meant is None or turn.run <= meant.run]
    for turn in reversed(turns[-MAX_FOLLOW_UPS:]):
        if runs[0].record.request.recipe:  # its request is whole already
            break
        record = await store.runs.get(turn.run)
        earlier = Trajectory(record, await store.runs.events(record.id)) if record else None
        if earlier is None or not _follows_up(runs[0], earlier):
            break
        runs.insert(0, earlier)
    return runs


def _follows_up(run: Trajectory, earlier: Trajectory) -> bool:
    request = run.record.request
    words = read(request.text)
    if request.files or words.length > MAX_FOLLOW_UP_WORDS:
        return False
    tools = {use.started.tool for use in behind_answer(run)}
    if only_asks_for_file(request.text) or (tools and tools <= set(PRESENTING) and words.has(REFERS_BACK)):
        return True
    if run.reports():
        is_whole = asks_for_report(request.text, table_attached=True) and not may_change_report(request.text)
        return bool(earlier.reports()) and not is_whole
    reason = route(request.text, previous=(earlier.record.request.text, "react")).reason
    is_revision = any(routed in ("follow_up", "revision") for routed in (reason, run.route.task))
    opens_with_change = may_change_report(request.text) and words.position(CHANGE) <= MAX_LEAD_IN
    return is_revision or words.has(ELLIPSIS) or opens_with_change
