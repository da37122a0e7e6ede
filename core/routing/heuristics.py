"""Ordered rules that turn signals into a route.

`direct` has no tools, so it must be earned: a request goes there only when it has the form of plain talk and nothing
ties it to a number, a moment or a business. Whatever no rule claims goes to `react`, which costs one call when no tool
is needed after all.
"""

import re
from collections.abc import Sequence

from core.routing import patterns as s
from core.routing.instruction import Instruction, read, word_count
from core.routing.routes import Route

UNSURE = Route("react", "unsure", sure=False)

# In words.
SHORT_MESSAGE = 12
LONG_MESSAGE = 20
# Two or three numbers make an everyday sum; more make a chain of them.
MANY_NUMBERS = 5
# Signs of breadth that make an enquiry of a question, and research of an enquiry.
WIDE = 3
VERY_WIDE = 5


def route(
    text: str, *, previous: tuple[str, str] | None = None, files: Sequence[str] = (), stored: Sequence[str] = ()
) -> Route:
    """Choose a mode for `text`, given the last request's (text, mode) and the names of attached and `stored` files."""
    r = read(text)
    if r.has(s.REMEMBER, s.LATER):  # whatever it describes is not to be done now
        return Route("react", "for_later")
    if files:
        return _researched_piece(r, has_data=True) or _writing(r) or _several_steps(r) or Route("react", "file")
    if _is_pleasantry(r.whole, may_be_consent=previous is not None):
        return Route("direct", "greeting")
    alone = (
        _set_question(r)
        or _word_problem(r)
        or _planning(r)
        or _researched_piece(r, has_data=bool(stored) or r.has(s.OWN_DATA))
        or _writing(r)
        or _text_task(r)
        or _enquiry(r)
        or _several_steps(r)
        or _named_piece(r)
        or _tool_use(r)
        or _talk(r)
        or UNSURE
    )
    if stored and alone.reason == "explanation":  # the files may say otherwise than general knowledge
        alone = Route("react", "unsure")
    if previous and word_count(r.whole) <= SHORT_MESSAGE:
        return _follow_up(r, alone, *previous) or alone
    return alone


def _is_pleasantry(text: str, *, may_be_consent: bool) -> bool:
    rest, found = s.PLEASANTRY.subn(" ", text)
    # Mid-conversation a bare "ok" may mean "go ahead".
    return bool(text) and (found > 0 or not may_be_consent) and not s.FILLER.sub("", rest)


def _follow_up(r: Instruction, alone: Route, last_text: str, last_mode: str) -> Route | None:
    if alone.mode in ("plan", "deep") or alone.reason in ("action", "link", "translation"):
        return None
    leans_back = r.has(s.ELLIPSIS) or s.CARRY_ON.fullmatch(r.ask)
    if last_mode in ("reflect", "deep"):
        # The research is already in the conversation, so reworking a report does not repeat it.
        if r.has(s.REVISE) and alone.reason != "arithmetic" and not r.has(s.QUANTITY):
            return Route("reflect", "revision")
        return Route(last_mode, "follow_up") if leans_back and alone.reason in ("unsure", "chat") else None
    if last_mode in ("react", "plan"):
        # "Why is that?" may need the tool again, and "I meant the blue one" corrects its input.
        about_result = r.has(s.REFERS_BACK) or (alone.reason == "chat" and not r.has(s.SOCIAL, s.MOOD))
        if alone.mode != "reflect" and (leans_back or (alone.mode == "direct" and about_result)):
            return Route("react", "follow_up")
        return None
    # The user may have forced `direct` on the last request, so its text has to deserve that mode too.
    if alone == UNSURE and r.has(s.ELLIPSIS) and route(last_text).mode == "direct":
        return Route("direct", "follow_up")
    return None


def _set_question(r: Instruction) -> Route | None:
    """Short set forms, in which words such as "price" or "where" call for no tool."""
    if r.length > SHORT_MESSAGE or r.has(s.NEXT_STEP):
        return None
    if r.has(s.ABOUT_WORDS) and not r.has(s.WRITE):
        return Route("direct", "translation")
    if s.ABOUT_ASSISTANT.fullmatch(r.ask):
        return Route("direct", "chat")
    if s.DEFINITION.fullmatch(r.whole) and not r.has(s.NUMBER, s.RECENT):
        return Route("direct", "explanation")
    return None


def _word_problem(r: Instruction) -> Route | None:
    """Comes first because the people in these stories write letters, plan trips and do research."""
    *story, question = re.split(r"[.。!;] ?(?=\D)", r.ask.rstrip(".。!"))
    has_figures = r.count(s.NUMBER) > 1 or (story and r.has(s.NUMBER))
    if not (has_figures and s.QUANTITY.search(question)) or (r.facets > 1 and r.count(s.ASK) > 1):
        return None
    if _lists_things_to_look_up(r):
        return Route("plan", "several_lookups")
    if not story and (r.figures < 1 or r.has(s.RECENT, s.REPORT, s.NEXT_STEP, s.STYLE)):
        return None
    if story and r.figures >= MANY_NUMBERS and r.length >= LONG_MESSAGE:
        return Route("plan", "several_steps")
    return Route("react", "arithmetic")


def _planning(r: Instruction) -> Route | None:
    # A trip is known by its parts, whatever it is called.
    parts = r.has(s.TRAVEL) + r.has(s.DURATION) + r.has(s.BUDGET) + r.has(s.ARRANGE) + (r.names > 1)
    is_trip = parts >= WIDE and r.has(s.DURATION, s.TRAVEL) and r.has(s.ARRANGE, s.BUDGET) and not r.has(s.COMBINE)
    if not (is_trip or r.has(s.PLANNING)) or r.has(s.CODE) or (r.has(s.PIECE) and not r.has(s.GATHER, s.DURATION)):
        return None
    if r.has(s.WRITE) and not (is_trip or r.has(s.TRAVEL, s.GATHER)):
        return None
    if r.has(s.WRITE, s.REPORT, s.PIECE) or (is_trip and (r.has(s.BUDGET, s.MAKE) or r.length >= LONG_MESSAGE)):
        return Route("deep", "research")
    return Route("plan", "planning")


def _researched_piece(r: Instruction, *, has_data: bool) -> Route | None:
    """Something to hand over, and facts that must be found first."""
    document = r.has(s.REPORT, s.PIECE, s.STUDY) or (r.has(s.RESEARCH) and r.has(s.THEN_MAKE))
    is_asked_for = r.has(s.MAKE, s.ANALYSE, s.RESEARCH, s.GATHER) or not r.has(s.QUESTION)
    if not (r.has(s.WRITE) or (document and is_asked_for)):
        return None
    if has_data and not r.has(s.CODE) and (r.has(s.ANALYSE, s.GATHER) or (r.has(s.REPORT) and r.has(s.WRITE, s.MAKE))):
        return Route("deep", "data_report")
    # Word order tells "find the figures and write them up" from "write a function to find the figures".
    finds_at = _first(r, s.GATHER, s.RESEARCH, s.ANALYSE)
    writes_at = _first(r, s.WRITE, s.PIECE, s.CODE, s.REPORT, s.THEN_MAKE)
    if finds_at <= writes_at < len(r.ask) and r.has(s.WRITE, s.MAKE, s.REPORT, s.RESEARCH):
        return Route("deep", "research")
    if (r.has(s.CODE_TASK, s.EDIT) and r.facets < WIDE) or (r.has(s.CODE) and not r.has(s.SOURCES, s.REPORT)):
        return None
    # A poem about the economy needs no research; a report about it does.
    weight = r.facets + r.has(s.ANALYSE) + r.has(s.RESEARCH, s.GATHER) + r.has(s.REPORT) + 2 * r.has(s.STUDY)
    weight += (r.has(s.RECENT) and r.has(s.MEASURE, s.LIST_OF_THREE)) - r.has(s.PIECE) - r.has(s.STYLE)
    wanted = r.has(s.WRITE, s.MAKE, s.STUDY) or r.facets > 1
    return Route("deep", "research") if r.has(s.SOURCES) or (wanted and weight >= 2) else None


def _first(r: Instruction, *patterns: re.Pattern[str]) -> int:
    return min((found.start() for pattern in patterns if (found := pattern.search(r.ask))), default=len(r.ask))


def _writing(r: Instruction) -> Route | None:
    # Changing an order is an errand, not editing.
    writes = r.has(s.WRITE) or (r.has(s.EDIT) and not r.has(s.BUSINESS))
    makes = r.has(s.MAKE, s.EDIT) and not r.has(s.ACTION)
    commands = writes or makes or r.has(s.TRANSLATE)
    # "A trie in Rust" names a language and asks nothing else.
    commands = commands or not r.has(s.QUESTION, s.EXPLAIN, s.SUMMARISE, s.FIRST_PERSON, s.RESEARCH, s.RECENT)
    if (r.has(s.CODE_TASK) and not r.has(s.EXPLAIN)) or (commands and r.has(s.CODE)) or (writes and "```" in r.whole):
        return Route("reflect", "code")
    piece, style = r.has(s.PIECE, s.REPORT), r.has(s.STYLE)
    if writes or (makes and (r.has(s.PIECE) or style)) or (piece and style and not r.has(s.QUESTION)):
        return Route("reflect", "writing")
    return None


def _named_piece(r: Instruction) -> Route | None:
    """People often just name what they want ("a toast for my sister"), or ask for a thing that no list holds."""
    if r.has(s.ACTION, s.QUANTITY, s.MATHS, s.SEARCH, s.OWN_DATA, s.EXPLAIN) or s.LINK.search(r.whole):
        return None
    named = r.has(s.PIECE, s.STYLE) and not r.has(s.QUESTION)
    described = r.has(s.MAKE) and (r.has(s.REPORT) or (r.length > SHORT_MESSAGE and not r.has(s.LIVE_FACT)))
    return Route("reflect", "writing", sure=False) if named or described else None


def _text_task(r: Instruction) -> Route | None:
    if s.LINK.search(r.whole) or r.has(s.OWN_DATA, s.NEXT_STEP, s.ACTION, s.MATHS, s.QUANTITY) or _needs_facts(r):
        return None
    if r.has(s.TRANSLATE, s.ABOUT_WORDS):
        return Route("direct", "translation")
    if r.has(s.SUMMARISE):
        is_given = word_count(r.whole) - r.length >= SHORT_MESSAGE or (r.has_passage and r.has(s.POINTS_AT_TEXT))
    else:
        is_given = r.has_passage and not (r.has(s.PIECE, s.MAKE) or s.NUMBER.search(r.whole))
    return Route("direct", "given_text") if is_given else None


def _enquiry(r: Instruction) -> Route | None:
    """An open question about the world as it is now, too wide for one search."""
    if r.has(s.OWN_DATA) or not (r.facets or r.has(s.RESEARCH)):
        return None
    outward = r.has(s.GATHER, s.ANALYSE) + 2 * r.has(s.RESEARCH) + r.has(s.RECENT, s.SOURCES) + (r.names > 1)
    shape = (r.length > SHORT_MESSAGE) + (r.length > 2 * LONG_MESSAGE) + r.has(s.LIST_OF_THREE) + (r.count(s.ASK) > 1)
    outward += _first(r, s.RESEARCH) == 0
    # Textbook questions use the same abstract nouns, but point at nothing outside the textbook.
    breadth = r.facets + outward + shape - (not outward) - bool(s.EXPLAIN.match(r.ask))
    if breadth >= VERY_WIDE or (breadth >= WIDE and r.has(s.RESEARCH) and r.facets):
        return Route("deep", "research")
    return Route("plan", "several_lookups") if breadth >= WIDE else None


def _several_steps(r: Instruction) -> Route | None:
    combines = r.count(s.COMBINE)
    measured = r.has(s.MEASURE, s.QUANTITY, s.MATHS) or (combines > 1 and not r.has(s.EXPLAIN))
    several = r.names > 1 or (r.has(s.SEVERAL) and (r.figures < 2 or r.has(s.RECENT)))
    if (combines and measured and several) or _lists_things_to_look_up(r) or len(s.LINK.findall(r.whole)) > 1:
        return Route("plan", "several_lookups")
    steps = r.count(s.NEXT_STEP)
    needs_tool = r.has(s.GATHER, s.MEASURE, s.OWN_DATA, s.COMBINE) or _needs_facts(r)
    if (steps and steps + r.count(s.SEARCH) > 1) or (needs_tool and steps + r.count(s.ASK) >= WIDE):
        return Route("plan", "several_steps")
    return None


def _lists_things_to_look_up(r: Instruction) -> bool:
    # With its figures given, a list is a sum, unless they are amounts of things whose worth must be found.
    worth_unknown = r.has(s.GATHER, s.RECENT, s.LIST_OF_NAMES, s.CURRENCY) or (r.names >= WIDE and "," in r.ask)
    if not (r.has(s.LIST_OF_THREE) or r.names >= WIDE) or (r.figures > 1 and not worth_unknown):
        return False
    about_facts = r.has(s.GATHER, s.MEASURE, s.QUANTITY, s.LIVE_FACT) or (r.names >= WIDE and not r.has(s.EXPLAIN))
    compares_names = r.has(s.COMBINE) and (r.names > 1 or r.has(s.LIST_OF_NAMES))
    return compares_names or (about_facts and r.has(s.LIST_OF_THREE))


def _tool_use(r: Instruction) -> Route | None:
    if s.LINK.search(r.whole):
        return Route("react", "link")
    if r.has(s.OWN_DATA):
        return Route("react", "file")
    if s.NUMBER.search(r.whole) and s.MATHS.search(r.whole):
        return Route("react", "arithmetic")
    if r.has(s.ACTION, s.BUSINESS):
        return Route("react", "action")
    return Route("react", "lookup") if _needs_facts(r) or r.has(s.QUANTITY) else None


def _talk(r: Instruction) -> Route | None:
    has_figures = re.search(r"\d", r.whole) or len(s.NUMBER.findall(r.whole)) > 1
    if has_figures or r.has(s.MATHS, s.TROUBLE) or (r.has(s.MINE) and not r.has(s.HOME_LIFE)):
        return None
    if r.length <= SHORT_MESSAGE and (r.has(s.SOCIAL, s.MOOD) or _is_remark(r)) and not r.has(s.REQUEST, s.EXPLAIN):
        return Route("direct", "chat")
    # Knowledge is general when it is about kinds of things: no name, no event, no "the one here".
    is_general = r.has(s.GENERAL_QUESTION) and not (r.names or r.has(s.PARTICULAR, s.MEASURE, s.ELLIPSIS, s.REQUEST))
    return Route("direct", "explanation") if is_general or r.has(s.EXPLAIN) else None


def _is_remark(r: Instruction) -> bool:
    """An exclamation, or news from the speaker's own life. Any other statement may be a fault to deal with."""
    is_personal = r.has(s.SPOKEN) or (r.has(s.HOME_LIFE) and (r.has(s.FIRST_PERSON) or "了" in r.ask))
    return is_personal and not (r.names or r.has(s.QUESTION, s.LIVE_FACT, s.ELLIPSIS, s.MAKE))


def _needs_facts(r: Instruction) -> bool:
    # "Tired today" is about the speaker, not about the day.
    personal = r.length <= SHORT_MESSAGE and (r.has(s.MOOD) or (_is_remark(r) and not r.has(s.REQUEST, s.EXPLAIN)))
    return (r.has(s.RECENT) and not personal) or r.has(s.LIVE_FACT, s.SEARCH, s.BUSINESS)
