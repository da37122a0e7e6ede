"""Says in a few words what an SQL query does. For any query that is not a plain aggregate, the words are general."""

import re

from bot.views.translator import Translator, shorten

MAX_QUERY = 2000
MAX_NAME = 20
MAX_GROUPS = 2

_NAME = r'(?:\w+\.)?("[^"]+"|[^\W\d]\w*)'
_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|\w+|.""", re.DOTALL)
_COLUMN = re.compile(_NAME)
_ALIAS = re.compile(rf"\bas {_NAME}$", re.IGNORECASE)
_AGGREGATE = re.compile(r"\b(sum|avg|median|count|min|max) ?\(", re.IGNORECASE)
_ONE_COLUMN = re.compile(rf" ?(?:distinct )?{_NAME} ?\)", re.IGNORECASE)


def query_words(query: str, t: Translator) -> str:
    """Return, for example, "Totalling sales by region"."""
    query = " ".join(query[:MAX_QUERY].split())
    items = _selected(query)
    aggregates = [item for item in items if _AGGREGATE.search(item)]
    action = _action(aggregates[0], t) if aggregates else ""
    if not action:
        return t("query.other")
    groups = [_name_of(item) for item in items if item not in aggregates]
    if "group by" in query.lower() and 0 < len(groups) <= MAX_GROUPS and all(groups):
        return t("query.grouped", action=action, groups=t("step.comma").join(groups))
    return action


def _selected(query: str) -> list[str]:
    """Return the expressions between the outermost SELECT and its FROM."""
    items: list[str] = []
    depth = 0
    for token in _TOKEN.findall(query):
        depth += (token == "(") - (token == ")")
        word = token.lower() if depth == 0 else ""
        if items and word == "from":
            break
        if word == "select" or (items and word == ","):
            items.append("")
        elif items:
            items[-1] += token
    return [item.strip() for item in items]


def _action(item: str, t: Translator) -> str:
    """Return the words for one aggregate, or "" for a ratio of several, or one that has no name."""
    call, *others = _AGGREGATE.finditer(item)
    function = call[1].lower()
    if column := _ONE_COLUMN.match(item, call.end()):
        measure = _readable(column[1])
    elif function == "count":
        measure = t("query.rows")
    else:
        measure = _name_of(item)
    return t(f"query.{function}", measure=measure) if measure and not others else ""


def _name_of(item: str) -> str:
    found = _COLUMN.fullmatch(item) or _ALIAS.search(item)
    return _readable(found[1]) if found else ""


def _readable(name: str) -> str:
    return shorten(name.strip('"').replace("_", " "), MAX_NAME)
