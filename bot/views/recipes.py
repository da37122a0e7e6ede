"""Recipes: what was saved, the list, and the lines above the answer of a recipe or a watch."""

import re
from collections.abc import Sequence

from bot.views.chat_message import Button, ChatMessage, Span
from bot.views.lists import page_buttons, page_of
from bot.views.step_words import call_words
from bot.views.translator import Translator, shorten
from core.domain.events import Routed
from core.domain.recipes import SavedCall, StoredRecipe
from core.domain.records import Schedule
from core.domain.trajectory import Trajectory
from core.recipes.calls import fixed_dates
from core.recipes.saving import Draft
from core.recipes.watches import WORKED

TIMES = ("weekly", "daily", "monthly")  # each one's string is a time as /schedule reads it
MAX_CHANGES = 5
STATUS_FILTER = re.compile(r"NOT is_(refund|cancelled|returned)\((?:\"[^\"]*\"|\w+|COLUMNS\(\*\))\)")


def saved(stored: StoredRecipe, draft: Draft, t: Translator) -> ChatMessage:
    recipe = stored.recipe
    steps = [_step(call, t) for call in recipe.calls]
    steps.append(t("recipe.step_answer"))
    steps += [t("recipe.step_file", suffix=suffix) for suffix in recipe.written_files]
    notes = []
    if dates := fixed_dates(recipe.calls):
        notes.append(t("recipe.fixed_date", dates=shorten(", ".join(dates))))
    if draft.fixed_names:
        notes.append(t("recipe.fixed_name", names=shorten(", ".join(dict.fromkeys(draft.fixed_names)))))
    if draft.acting:
        notes.append(t("recipe.left_out_acting", tools=calls_text(draft.acting, t)))
    if draft.outdated:
        notes.append(t("recipe.left_out_outdated", tools=calls_text(draft.outdated, t)))
    buttons = [_button(stored, "run", t("recipe.run")), _button(stored, "schedule", t("recipe.schedule"))]
    if stored.replaced:
        notes.append(t("recipe.replaced", request=_request_line(stored.replaced.request)))
        buttons.append(_button(stored, f"undo:{recipe.run}", t("recipe.undo")))
    return ChatMessage.of(
        Span(t("recipe.saved", name=stored.name), "bold"),
        f"\n{_request_line(recipe.request)}\n",
        *(f"\n{number}. {step}" for number, step in enumerate(steps, 1)),
        *(f"\n\n{note}" for note in notes),
        f"\n\n{t('recipe.how_with_file' if recipe.tables or recipe.attachment else 'recipe.how')} ",
        Span(f"/run {stored.name}", "code"),
        buttons=[buttons],
    )


def calls_text(calls: Sequence[SavedCall], t: Translator) -> str:
    """Return the calls in words, on one line."""
    lines = dict.fromkeys(call_words(call.tool, call.arguments, t) for call in calls)
    return shorten(t("recipe.comma").join(f"“{line}”" for line in lines), 300)


def _step(call: SavedCall, t: Translator) -> str:
    if call.tool != "report":
        return call_words(call.tool, call.arguments, t)
    given = {name: str(value) for name, value in call.arguments.items() if value}
    conditions = given.get("where", "").split(" AND ")
    statuses = [found[1] for condition in conditions if (found := STATUS_FILTER.fullmatch(condition))]
    others = " AND ".join(condition for condition in conditions if not STATUS_FILTER.fullmatch(condition))
    given["where"] = others.replace("IS DISTINCT FROM", "≠").replace('"', "")
    period = given.get("period", "week")
    parts = [t("recipe.step_report", period=t.get(f"recipe.period_{period}", period))]
    parts += [t(f"recipe.report_{name}", value=given[name]) for name in ("measure", "by", "where") if given.get(name)]
    parts += [t(f"recipe.without_{kind}") for kind in dict.fromkeys(statuses)]
    return shorten(t("recipe.comma").join(parts), 300)


def listing(
    recipes: Sequence[StoredRecipe], deletable: Sequence[StoredRecipe], page: int, t: Translator
) -> ChatMessage:
    if not recipes:
        return ChatMessage.of(t("recipe.none"))
    shown, page, more = page_of(recipes, page)
    pieces: list[str | Span] = [Span(t("recipe.title"), "bold")]
    rows = []
    for one in shown:
        pieces += ["\n\n", Span(f"/run {one.name}", "code"), f"\n{_request_line(one.recipe.request)}"]
        rows.append([_button(one, "run", f"▶ {shorten(one.name, 16)}"), _button(one, "schedule", t("recipe.schedule"))])
        if one in deletable:
            rows[-1].append(_button(one, f"delete:{page}", t("recipe.delete")))
    return ChatMessage.of(*pieces, buttons=[*rows, page_buttons("recipes", page, more)])


def times_menu(stored: StoredRecipe, t: Translator) -> ChatMessage:
    example = Span(f"/schedule {t('recipe.other_time')} | /run {stored.name}", "code")
    buttons = [[_button(stored, f"at:{time}", t(f"recipe.{time}"))] for time in TIMES]
    return ChatMessage.of(t("recipe.when", name=stored.name), "\n", example, buttons=buttons)


def confirm_deletion(stored: StoredRecipe, scheduled: Sequence[Schedule], page: int, t: Translator) -> ChatMessage:
    times = "".join(f"\n{one.id}. {shorten(one.wording, 60)}" for one in scheduled)
    buttons = [_button(stored, f"delete_all:{page}", t("recipe.delete_all")), Button(t("erase.no"), f"recipes:{page}")]
    return ChatMessage.of(t("recipe.is_scheduled", name=stored.name), times, buttons=[buttons])


def recipe_notes(trajectory: Trajectory, t: Translator) -> list[str]:
    """Return the warnings that go above the answer of a recipe or a watch."""
    request, finished = trajectory.record.request, trajectory.finished
    if request.watch and finished and finished.stop_reason not in (*WORKED, "stopped"):
        return [t("watch.failing")]
    if request.recipe is None:
        return []
    binding = request.recipe.binding
    notes = [t("recipe.no_new_file", files=", ".join(binding.files))] if request.recipe.no_new_file else []
    if binding.passed_over:
        notes.append(t("recipe.passed_over", files=", ".join(binding.files), newer=binding.passed_over))
    for change in binding.changes[:MAX_CHANGES]:
        column, new = shorten(change.column), shorten(change.new_name)
        notes.append(t(f"recipe.column_{change.how}", file=change.file, column=column, new=new))
    if any(routed.reason == "step_failed" for routed in trajectory.all(Routed)):
        notes.append(t("recipe.step_failed"))
    if binding.changes:
        notes.append(t("recipe.planned_afresh", name=request.recipe.name))
    return notes


def _button(stored: StoredRecipe, action: str, label: str) -> Button:
    return Button(label, f"recipe:{stored.id}:{action}")


def _request_line(request: str) -> str:
    return shorten(request.replace("\n", " → "), 200)
