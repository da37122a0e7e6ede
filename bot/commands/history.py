"""/history: past runs, searched, filtered and paged."""

from bot.commands.context import AppContext, ButtonResult, Caller, UserMessage, parse_id, zone_of
from bot.views import lists
from bot.views.chat_message import ChatMessage
from bot.views.lists import OUTCOMES, PAGE_SIZE, HistoryFilter
from core.paradigms.registry import RUN_MODES
from storage.search.history import RunFilter

MAX_SEARCH = 200  # characters
FILTERS = {"mode": RUN_MODES, "outcome": tuple(OUTCOMES)}


async def history(app: AppContext, caller: Caller, message: UserMessage) -> ChatMessage:
    words, chosen = [], {"mode": "", "outcome": ""}
    for word in message.text[:MAX_SEARCH].split():
        name, _, value = word.lower().replace("：", ":").partition(":")
        if name not in chosen or not value:
            words.append(word)
        elif value in FILTERS[name]:
            chosen[name] = value
        else:
            return caller.reply("history.bad_filter", modes=", ".join(RUN_MODES))
    search = await app.store.history.save_search(caller.chat, " ".join(words)) if words else 0
    return await _page(app, caller, HistoryFilter(chosen["mode"], chosen["outcome"], search), 1)


async def press(app: AppContext, caller: Caller, first: str, rest: str) -> ButtonResult:
    """Turn a page or set a filter. The action is "history:mode:outcome:search:page", or "history:page"."""
    *chosen, page = [first, *filter(None, rest.split(":"))]
    mode, outcome, search, *_ = [*chosen, "", "", ""]
    wanted = HistoryFilter(
        mode if mode in RUN_MODES else "", outcome if outcome in OUTCOMES else "", parse_id(search) or 0
    )
    return ButtonResult(replace=await _page(app, caller, wanted, parse_id(page) or 1))


async def _page(app: AppContext, caller: Caller, wanted: HistoryFilter, page: int) -> ChatMessage:
    words = await app.store.history.saved_search(caller.chat, wanted.search) if wanted.search else ""
    if words is None:
        return caller.reply("reply.closed")
    selection = RunFilter(caller.chat, caller.visible_user, wanted.mode or None, OUTCOMES.get(wanted.outcome), words)
    records = await app.store.history.find(selection, PAGE_SIZE + 1, (page - 1) * PAGE_SIZE)
    return lists.history(records, page, wanted, words, await zone_of(app, caller.chat), caller.t)
