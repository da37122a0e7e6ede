"""Ordered rules that turn signals into a route.

`direct` has no tools, so it must be earned: a request goes there only when it shows a sign of plain talk and no sign
of needing a tool. Whatever no rule claims goes to `react`, which costs one call when no tool is needed after all.
"""

import re
from collections.abc import Sequence

from core.router import signals
from core.router.instruction import instruction, normalise
from core.router.routes import Route

UNSURE = Route("react", "unsure", sure=False)

# In words; two Chinese characters count as one.
SHORT_MESSAGE = 12
LONG_MESSAGE = 20
# Two or three numbers make an everyday sum; more make a chain of them.
MANY_NUMBERS = 5
# Signs of breadth that make research of a question even though it names no report.
BROAD_ENQUIRY = 3


def route(text: str, *, previous: tuple[str, str] | None = None, files: Sequence[str] = ()) -> Route:
    """Choose a mode for `text`, given the last request's (text, mode) and the names of attached files."""
    whole = normalise(text)
    ask = instruction(whole)
    if files:
        return _research(ask, has_data=True) or _writing(ask, whole) or _several_steps(ask) or Route("react", "file")
    if _is_pleasantry(whole, may_be_consent=previous is not None):
        return Route("direct", "greeting")
    alone = (
        _plain_question(ask, whole)
        or _word_problem(ask)
        or _planning(ask)
        or _research(ask, has_data=bool(signals.OWN_DATA.search(ask)))
        or _writing(ask, whole)
        or _text_task(ask, whole)
        or _several_steps(ask)
        or _tool_use(ask, whole)
        or _talk(ask, whole)
        or _bare_piece(ask)
        or UNSURE
    )
    if previous and _length(whole) <= SHORT_MESSAGE:
        return _follow_up(ask, alone, *previous) or alone
    return alone


def _is_pleasantry(text: str, *, may_be_consent: bool) -> bool:
    rest, found = signals.PLEASANTRY.subn(" ", text)
    # Mid-conversation a bare "ok" may mean "go ahead".
    return bool(text) and (found > 0 or not may_be_consent) and not signals.FILLER.sub("", rest)


def _follow_up(ask: str, alone: Route, last_text: str, last_mode: str) -> Route | None:
    if alone.mode in ("plan", "deep") or alone.reason in ("action", "link", "translation"):
        return None
    leans_back = signals.ELLIPSIS.search(ask) or signals.CARRY_ON.fullmatch(ask)
    if last_mode in ("reflect", "deep"):
        # The research is already in the conversation, so reworking a report does not repeat it.
        if signals.REVISE.search(ask) and alone.reason != "arithmetic" and not signals.QUANTITY.search(ask):
            return Route("reflect", "revision")
        return Route(last_mode, "follow_up") if leans_back and alone == UNSURE else None
    if last_mode in ("react", "plan"):
        # "Why is that?" about a tool's result may need the tool again.
        asks_about_result = alone.mode == "direct" and signals.REFERS_BACK.search(ask)
        if alone.mode != "reflect" and (leans_back or asks_about_result):
            return Route("react", "follow_up")
        return None
    # The user may have forced `direct` on the last request, so its text has to deserve that mode too.
    if alone == UNSURE and signals.ELLIPSIS.search(ask) and route(last_text).mode == "direct":
        return Route("direct", "follow_up")
    return None


def _plain_question(ask: str, whole: str) -> Route | None:
    """Short set forms, in which words such as "price" or "where" call for no tool."""
    if _length(ask) > SHORT_MESSAGE or signals.NEXT_STEP.search(ask):
        return None
    if signals.HOW_TO_SAY.search(ask):
        return Route("direct", "translation")
    if signals.ABOUT_ASSISTANT.fullmatch(ask):
        return Route("direct", "chat")
    if signals.DEFINITION.fullmatch(whole) and not (signals.NUMBER.search(ask) or signals.RECENT.search(ask)):
        return Route("direct", "explanation")
    return None


def _word_problem(ask: str) -> Route | None:
    """Comes first because the people in these stories write letters, plan trips and do research."""
    given = _given_numbers(ask)
    question = re.split(r"[.。!;] ?(?=\D)", ask.rstrip(".。!"))[-1]
    has_figures = given > 0 and (len(signals.NUMBER.findall(ask)) > 1 or question != ask.rstrip(".。!"))
    if not has_figures or not signals.QUANTITY.search(question) or _names_things_to_look_up(ask):
        return None
    if given >= MANY_NUMBERS and _length(ask) >= LONG_MESSAGE:
        return Route("plan", "several_steps")
    return Route("react", "arithmetic")


def _planning(ask: str) -> Route | None:
    if not signals.PLANNING.search(ask) or signals.CODE.search(ask):
        return None
    wants_document = any(signal.search(ask) for signal in (signals.WRITE, signals.REPORT, signals.PIECE))
    return Route("deep", "research") if wants_document else Route("plan", "planning")


def _research(ask: str, *, has_data: bool) -> Route | None:
    report, sources = signals.REPORT.search(ask), signals.SOURCES.search(ask)
    analyses, gathers = signals.ANALYSE.search(ask), signals.GATHER.search(ask)
    researches = signals.RESEARCH.search(ask)
    piece = signals.PIECE.search(ask) or signals.CODE.search(ask)
    writes = signals.WRITE.search(ask) or ((report or piece) and signals.MAKE.search(ask))
    # Word order tells "find the figures and write them up" from "write a function to find the figures".
    enquiry_at = min((found.start() for found in (analyses, gathers, researches) if found), default=len(ask))
    if writes and piece and piece.start() < enquiry_at and not sources:
        return None
    if has_data and ((report and (writes or analyses)) or (writes and analyses)):
        return Route("deep", "data_report")
    facets = len(set(signals.FACET.findall(ask)))
    is_long = _length(ask) >= LONG_MESSAGE
    breadth = facets + sum(map(bool, (analyses, gathers, sources, is_long))) - bool(signals.EXPLAIN.match(ask))
    is_research = (
        (researches and (report or piece or writes or breadth > 0))
        or (writes and (sources or enquiry_at < writes.start() or (analyses and facets)))
        or (report and writes and (gathers or facets or signals.RECENT.search(ask)) and not signals.EDIT.search(ask))
        or (report and (analyses or facets > 1))
        or (piece and gathers and sources)
        or (facets and breadth >= BROAD_ENQUIRY)
    )
    return Route("deep", "research") if is_research else None


def _writing(ask: str, whole: str) -> Route | None:
    # Changing an order is an errand, not editing.
    writes = signals.WRITE.search(ask) or (signals.EDIT.search(ask) and not signals.BUSINESS.search(ask))
    makes = (signals.MAKE.search(ask) or signals.EDIT.search(ask)) and not signals.ACTION.search(ask)
    wants_something = writes or makes or signals.TRANSLATE.search(ask)
    if signals.CODE_TASK.search(ask) or (wants_something and signals.CODE.search(ask)) or (writes and "```" in whole):
        return Route("reflect", "code")
    piece, style = signals.PIECE.search(ask), signals.STYLE.search(ask)
    if writes or (makes and (piece or style)) or (piece and style):
        return Route("reflect", "writing")
    return None


def _bare_piece(ask: str) -> Route | None:
    """People often just name what they want ("a toast for my sister"), or ask for a thing that no list holds."""
    named = signals.PIECE.search(ask) and "?" not in ask
    described = signals.MAKE.search(ask) and _length(ask) > SHORT_MESSAGE
    return Route("reflect", "writing", sure=False) if named or described else None


def _text_task(ask: str, whole: str) -> Route | None:
    needs_tool = (signals.OWN_DATA, signals.NEXT_STEP, signals.ACTION, signals.MATHS, signals.QUANTITY)
    if signals.LINK.search(whole) or any(signal.search(ask) for signal in needs_tool):
        return None
    if (signals.TRANSLATE.search(ask) or signals.HOW_TO_SAY.search(ask)) and not _needs_facts(ask):
        return Route("direct", "translation")
    has_passage = _length(whole) - _length(ask) >= SHORT_MESSAGE
    if signals.SUMMARISE.search(ask) and has_passage and not _needs_facts(ask):
        return Route("direct", "given_text")
    return None


def _several_steps(ask: str) -> Route | None:
    if _names_things_to_look_up(ask) or len(signals.LINK.findall(ask)) > 1:
        return Route("plan", "several_lookups")
    measured = signals.MEASURE.search(ask)
    combines = len(signals.COMBINE.findall(ask))
    weighs_several = combines and signals.SEVERAL.search(ask)
    if weighs_several and (measured or combines > 1 or signals.QUANTITY.search(ask)) and _given_numbers(ask) < 2:
        return Route("plan", "several_lookups")
    if len(signals.NEXT_STEP.findall(ask)) + len(signals.SEARCH.findall(ask)) >= 2 and signals.NEXT_STEP.search(ask):
        return Route("plan", "several_steps")
    return None


def _names_things_to_look_up(ask: str) -> bool:
    if not signals.LIST_OF_THREE.search(ask):
        return False
    measured, combines = signals.MEASURE.search(ask), len(signals.COMBINE.findall(ask))
    return bool(
        signals.LOOK_UP.search(ask)
        # "Grows by 10%" with no starting figure means that the figure has to be found.
        or (_given_numbers(ask) < 2 and (measured or combines))
        or (measured and signals.RECENT.search(ask))
        or (combines > 1 and signals.LIST_OF_NAMES.search(ask))
    )


def _tool_use(ask: str, whole: str) -> Route | None:
    if signals.LINK.search(whole):
        return Route("react", "link")
    if signals.OWN_DATA.search(ask):
        return Route("react", "file")
    if signals.NUMBER.search(whole) and signals.MATHS.search(whole):
        return Route("react", "arithmetic")
    if signals.ACTION.search(ask) or signals.BUSINESS.search(ask):
        return Route("react", "action")
    if _needs_facts(ask) or signals.QUANTITY.search(ask):
        return Route("react", "lookup")
    return None


def _talk(ask: str, whole: str) -> Route | None:
    has_figures = re.search(r"\d", whole) or len(signals.NUMBER.findall(whole)) > 1
    if has_figures or signals.MATHS.search(ask) or signals.MINE.search(ask):
        return None
    if signals.EXPLAIN.search(ask):
        return Route("direct", "explanation")
    is_social = signals.MOOD.search(ask) or signals.CHAT.search(ask)
    if is_social and _length(ask) <= SHORT_MESSAGE and not signals.REQUEST.search(ask):
        return Route("direct", "chat")
    return None


def _needs_facts(ask: str) -> bool:
    # "Tired today" is about the speaker, not about the day.
    dated = signals.RECENT.search(ask) and not (signals.MOOD.search(ask) and _length(ask) <= SHORT_MESSAGE)
    return bool(dated or any(signal.search(ask) for signal in (signals.LIVE_FACT, signals.SEARCH, signals.BUSINESS)))


def _given_numbers(ask: str) -> int:
    return len(signals.NUMBER.findall(ask)) - len(signals.RELATIVE.findall(ask))


def _length(text: str) -> int:
    return len(re.findall(r"[a-z0-9']+|[\u4e00-\u9fff]{1,2}", text))
