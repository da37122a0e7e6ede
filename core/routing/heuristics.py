"""The rules that choose a mode for a request. They are tried in order, and the first that matches decides.

`direct` has no tools, so a request goes there only when it looks like plain talk and mentions no figure, current event
or business matter. A request that no rule matches goes to `react`, which costs one call if no tool is needed after all.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from core.routing import patterns as p
from core.routing.document_requests import named_files
from core.routing.instruction import Instruction, read, word_count
from core.routing.recall import EARLIER_TALK


@dataclass(frozen=True)
class Route:
    """A mode, the code of its reason (a key under [reason] in the strings), and whether the signals were clear."""

    mode: str
    reason: str
    sure: bool = True


UNSURE = Route("react", "unsure", sure=False)

SHORT_MESSAGE = 12  # words
LONG_MESSAGE = 20
MANY_NUMBERS = 5  # with this many, a word problem takes several calculations
WIDE = 3  # signs of breadth from which a question needs a plan
VERY_WIDE = 5  # and from which it needs research

Rule = Callable[[Instruction], Route | None]


def route(
    text: str, *, previous: tuple[str, str] | None = None, files: Sequence[str] = (), stored: Sequence[str] = ()
) -> Route:
    """Choose a mode for `text`, given the last request's (text, mode) and the names of attached and `stored` files."""
    msg = read(text, has_files=bool(files or stored))
    if msg.has(p.REMEMBER, p.LATER):  # whatever it describes is not to be done now
        return Route("react", "for_later")
    if msg.has(p.MY_SCHEDULES) and not msg.has(p.WRITE, p.CODE, p.TRANSLATE):
        return Route("react", "action")
    if _looks_in_document(msg):
        return Route("react", "file")
    if files:
        return _first_match(RULES_WITH_ATTACHMENT, msg, default=Route("react", "file"))
    if _is_greeting(msg.whole, in_conversation=previous is not None):
        return Route("direct", "greeting")
    chosen = _first_match(RULES, msg, default=UNSURE)
    if stored and chosen.reason == "explanation":  # the files may contradict general knowledge
        chosen = Route("react", "unsure")
    if previous and word_count(msg.whole) <= SHORT_MESSAGE:
        chosen = _follow_up(msg, chosen, *previous)
    if stored and chosen.mode == "direct" and _may_mean_a_file(msg, chosen, stored):
        return Route("react", "file")
    if chosen.mode == "direct" and msg.has(EARLIER_TALK):  # it may be from before the turns that are shown
        return Route("react", "lookup")
    return chosen


def _looks_in_document(msg: Instruction) -> bool:
    """Whether it asks what a document says. Words such as "note" and "code" then ask for no writing."""
    asks = msg.has(p.ASK, p.SEARCH, p.YES_OR_NO, p.TELL_ME)
    makes = msg.has(p.EDIT, p.THEN_MAKE, p.NEXT_STEP, p.WRITE) or msg.position(p.CODE_TASK) < msg.position(
        p.IN_DOCUMENT
    )
    if not (msg.has(p.IN_DOCUMENT) and asks) or makes or msg.has_passage:
        return False
    mode = _first_match(RULES, msg, default=UNSURE).mode
    is_simple = msg.length <= SHORT_MESSAGE and not msg.has(p.MAKE, p.ANALYSE)
    return mode in ("direct", "reflect") or (mode == "deep" and is_simple)


def _may_mean_a_file(msg: Instruction, chosen: Route, stored: Sequence[str]) -> bool:
    """Whether a request that seems to need no tool may be about a stored file, which `direct` cannot see."""
    if named_files(msg.whole, stored) or msg.has(p.FILE_PART, p.OWN_DATA):
        return not msg.has_passage
    has_own_text = msg.has_passage or msg.ask != msg.whole or msg.has(p.ABOUT_WORDS)
    return chosen.reason == "translation" and not has_own_text


def _first_match(rules: Iterable[Rule], msg: Instruction, default: Route) -> Route:
    for rule in rules:
        if matched := rule(msg):
            return matched
    return default


def _is_greeting(text: str, *, in_conversation: bool) -> bool:
    rest, greetings = p.PLEASANTRY.subn(" ", text)
    if not text or (in_conversation and not greetings):  # a bare "ok" may then mean "go ahead"
        return False
    return not p.FILLER.sub("", rest)


def _follow_up(msg: Instruction, alone: Route, last_text: str, last_mode: str) -> Route:
    """Route a short message that may continue the last request. `alone` is its route if it does not."""
    if alone.mode in ("plan", "deep") or alone.reason in ("action", "link", "translation"):
        return alone
    if last_mode in ("reflect", "deep"):
        return _after_writing(msg, alone, last_mode)
    if last_mode in ("react", "plan"):
        return _after_tools(msg, alone)
    # The user may have forced `direct` on the last request, so check that the rules would have chosen it too.
    if alone == UNSURE and msg.has(p.ELLIPSIS) and route(last_text).mode == "direct":
        return Route("direct", "follow_up")
    return alone


def _after_writing(msg: Instruction, alone: Route, last_mode: str) -> Route:
    # The research is already in the conversation, so revising a report does not repeat it.
    if msg.has(p.REVISE) and alone.reason != "arithmetic" and not msg.has(p.QUANTITY):
        return Route("reflect", "revision")
    if msg.has(p.ELLIPSIS, p.GO_AHEAD) and alone.reason in ("unsure", "chat"):
        return Route(last_mode, "follow_up")
    return alone


def _after_tools(msg: Instruction, alone: Route) -> Route:
    continues = msg.has(p.ELLIPSIS, p.GO_AHEAD) and alone.mode != "reflect"
    # "Why is that?" may need the tool again, and "I meant the blue one" corrects its input.
    about_result = msg.has(p.REFERS_BACK) or (alone.reason == "chat" and not msg.has(p.SOCIAL, p.MOOD))
    return Route("react", "follow_up") if continues or (about_result and alone.mode == "direct") else alone


def _stock_question(msg: Instruction) -> Route | None:
    """Match short fixed forms such as "what is a price index?", whose words only seem to call for a tool."""
    if msg.length > SHORT_MESSAGE or msg.has(p.NEXT_STEP):
        return None
    if msg.has(p.ABOUT_WORDS) and not msg.has(p.WRITE):
        return Route("direct", "translation")
    if p.ABOUT_ASSISTANT.fullmatch(msg.ask):
        return Route("direct", "chat")
    if p.DEFINITION.fullmatch(msg.whole) and not msg.has(p.NUMBER, p.RECENT):
        return Route("direct", "explanation")
    return None


def _word_problem(msg: Instruction) -> Route | None:
    *story, question = re.split(r"[.。!;] ?(?=\D)", msg.ask.rstrip(".。!"))
    has_numbers = msg.count(p.NUMBER) >= (1 if story else 2)
    is_survey = msg.broad_terms > 1 and msg.count(p.ASK) > 1
    if not has_numbers or not p.QUANTITY.search(question) or is_survey:
        return None
    if _lists_things_to_look_up(msg):
        return Route("plan", "several_lookups")
    if not story and (msg.figures < 1 or msg.has(p.RECENT, p.REPORT, p.NEXT_STEP, p.STYLE)):
        return None
    if story and msg.figures >= MANY_NUMBERS and msg.length >= LONG_MESSAGE:
        return Route("plan", "several_steps")
    return Route("react", "arithmetic")


def _planning(msg: Instruction) -> Route | None:
    is_trip = _is_trip(msg)
    if not (is_trip or msg.has(p.PLANNING)) or msg.has(p.CODE):
        return None
    if msg.has(p.PIECE) and not msg.has(p.GATHER, p.DURATION):
        return None
    if msg.has(p.WRITE) and not (is_trip or msg.has(p.TRAVEL, p.GATHER)):
        return None
    is_detailed_trip = is_trip and (msg.has(p.BUDGET, p.MAKE) or msg.length >= LONG_MESSAGE)
    if is_detailed_trip or msg.has(p.WRITE, p.REPORT, p.PIECE):
        return Route("deep", "research")
    return Route("plan", "planning")


def _is_trip(msg: Instruction) -> bool:
    signs = msg.has(p.TRAVEL) + msg.has(p.DURATION) + msg.has(p.BUDGET) + msg.has(p.ARRANGE) + (msg.names > 1)
    return signs >= WIDE and msg.has(p.DURATION, p.TRAVEL) and msg.has(p.ARRANGE, p.BUDGET) and not msg.has(p.COMBINE)


def _wants_document(msg: Instruction) -> bool:
    names_one = msg.has(p.REPORT, p.PIECE, p.STUDY) or (msg.has(p.RESEARCH) and msg.has(p.THEN_MAKE))
    asks_for_it = msg.has(p.MAKE, p.ANALYSE, p.RESEARCH, p.GATHER) or not msg.has(p.QUESTION)
    return msg.has(p.WRITE) or (names_one and asks_for_it)


def _data_report(msg: Instruction) -> Route | None:
    has_data = msg.has_files or msg.has(p.OWN_DATA)
    wants_analysis = msg.has(p.ANALYSE, p.GATHER) or (msg.has(p.REPORT) and msg.has(p.WRITE, p.MAKE))
    if has_data and wants_analysis and _wants_document(msg) and not msg.has(p.CODE):
        return Route("deep", "data_report")
    return None


def _research_then_write(msg: Instruction) -> Route | None:
    """Tell "find the figures and write them up" from "write a function to find the figures" by word order."""
    finds_at = msg.position(p.GATHER, p.RESEARCH, p.ANALYSE)
    writes_at = msg.position(p.WRITE, p.PIECE, p.CODE, p.REPORT, p.THEN_MAKE)
    in_order = finds_at <= writes_at < len(msg.ask)
    if in_order and msg.has(p.WRITE, p.MAKE, p.REPORT, p.RESEARCH) and _wants_document(msg):
        return Route("deep", "research")
    return None


def _document_needing_facts(msg: Instruction) -> Route | None:
    """Match a report about the economy, but not a poem about it."""
    is_edit = msg.has(p.CODE_TASK, p.EDIT) and msg.broad_terms < WIDE
    is_code = msg.has(p.CODE) and not msg.has(p.SOURCES, p.REPORT)
    if is_edit or is_code or not _wants_document(msg):
        return None
    score = msg.broad_terms + msg.has(p.ANALYSE) + msg.has(p.RESEARCH, p.GATHER) + msg.has(p.REPORT)
    score += 2 * msg.has(p.STUDY) + (msg.has(p.RECENT) and msg.has(p.MEASURE, p.LIST_OF_THREE))
    score -= msg.has(p.PIECE) + msg.has(p.STYLE)
    is_wanted = msg.has(p.WRITE, p.MAKE, p.STUDY) or msg.broad_terms > 1
    return Route("deep", "research") if msg.has(p.SOURCES) or (is_wanted and score >= 2) else None


def _says_write(msg: Instruction) -> bool:
    return msg.has(p.WRITE) or (msg.has(p.EDIT) and not msg.has(p.BUSINESS))  # changing an order is not editing


def _says_make(msg: Instruction) -> bool:
    return msg.has(p.MAKE, p.EDIT) and not msg.has(p.ACTION)


def _code(msg: Instruction) -> Route | None:
    # "A trie in Rust" names a language and asks nothing else.
    is_bare = not msg.has(p.QUESTION, p.EXPLAIN, p.SUMMARISE, p.FIRST_PERSON, p.RESEARCH, p.RECENT)
    asks_for_code = msg.has(p.CODE) and (is_bare or _says_write(msg) or _says_make(msg) or msg.has(p.TRANSLATE))
    is_coding_task = msg.has(p.CODE_TASK) and not msg.has(p.EXPLAIN)
    edits_code_block = "```" in msg.whole and _says_write(msg)
    return Route("reflect", "code") if asks_for_code or is_coding_task or edits_code_block else None


def _writing(msg: Instruction) -> Route | None:
    makes_piece = _says_make(msg) and msg.has(p.PIECE, p.STYLE)
    describes_piece = msg.has(p.PIECE, p.REPORT) and msg.has(p.STYLE) and not msg.has(p.QUESTION)
    return Route("reflect", "writing") if _says_write(msg) or makes_piece or describes_piece else None


def _work_on_given_text(msg: Instruction) -> Route | None:
    if msg.links or msg.has(p.OWN_DATA, p.NEXT_STEP, p.ACTION, p.MATHS, p.QUANTITY) or _needs_facts(msg):
        return None
    if msg.has(p.TRANSLATE, p.ABOUT_WORDS):
        return Route("direct", "translation")
    if msg.has(p.SUMMARISE):
        quoted_words = word_count(msg.whole) - msg.length
        is_given = quoted_words >= SHORT_MESSAGE or (msg.has_passage and msg.has(p.POINTS_AT_TEXT))
    else:
        is_given = msg.has_passage and not (msg.has(p.PIECE, p.MAKE) or p.NUMBER.search(msg.whole))
    return Route("direct", "given_text") if is_given else None


def _broad_question(msg: Instruction) -> Route | None:
    """Match an open question about the world as it is now, too wide for one search."""
    if msg.has(p.OWN_DATA) or not (msg.broad_terms or msg.has(p.RESEARCH)):
        return None
    real_world = msg.has(p.GATHER, p.ANALYSE) + msg.has(p.RECENT, p.SOURCES) + (msg.names > 1)
    real_world += 2 * msg.has(p.RESEARCH) + (msg.position(p.RESEARCH) == 0)
    size = (msg.length > SHORT_MESSAGE) + (msg.length > 2 * LONG_MESSAGE)
    parts = msg.has(p.LIST_OF_THREE) + (msg.count(p.ASK) > 1)
    textbook = (not real_world) + bool(p.EXPLAIN.match(msg.ask))  # such questions use the same abstract nouns
    breadth = msg.broad_terms + real_world + size + parts - textbook
    if breadth >= VERY_WIDE or (breadth >= WIDE and msg.has(p.RESEARCH) and msg.broad_terms):
        return Route("deep", "research")
    return Route("plan", "several_lookups") if breadth >= WIDE else None


def _several_lookups(msg: Instruction) -> Route | None:
    combines = msg.count(p.COMBINE)
    measured = msg.has(p.MEASURE, p.QUANTITY, p.MATHS) or (combines > 1 and not msg.has(p.EXPLAIN))
    several = msg.names > 1 or (msg.has(p.SEVERAL) and (msg.figures < 2 or msg.has(p.RECENT)))
    if (combines and measured and several) or _lists_things_to_look_up(msg) or msg.links > 1:
        return Route("plan", "several_lookups")
    return None


def _lists_things_to_look_up(msg: Instruction) -> bool:
    many_names = msg.names >= WIDE
    # A list with its figures given is a sum, unless they are amounts of things whose worth must be found.
    worth_unknown = msg.has(p.GATHER, p.RECENT, p.LIST_OF_NAMES, p.CURRENCY) or (many_names and "," in msg.ask)
    if not (msg.has(p.LIST_OF_THREE) or many_names) or (msg.figures > 1 and not worth_unknown):
        return False
    about_facts = msg.has(p.GATHER, p.MEASURE, p.QUANTITY, p.LIVE_FACT) or (many_names and not msg.has(p.EXPLAIN))
    compares_names = msg.has(p.COMBINE) and (msg.names > 1 or msg.has(p.LIST_OF_NAMES))
    return compares_names or (about_facts and msg.has(p.LIST_OF_THREE))


def _several_steps(msg: Instruction) -> Route | None:
    steps = msg.count(p.NEXT_STEP)
    needs_tool = msg.has(p.GATHER, p.MEASURE, p.OWN_DATA, p.COMBINE) or _needs_facts(msg)
    if (steps and steps + msg.count(p.SEARCH) > 1) or (needs_tool and steps + msg.count(p.ASK) >= WIDE):
        return Route("plan", "several_steps")
    return None


def _implied_writing(msg: Instruction) -> Route | None:
    """Match a request that only names a piece ("a toast for my sister"), or describes one that no pattern lists."""
    if msg.links or msg.has(p.ACTION, p.QUANTITY, p.MATHS, p.SEARCH, p.OWN_DATA, p.EXPLAIN):
        return None
    named = msg.has(p.PIECE, p.STYLE) and not msg.has(p.QUESTION)
    described = msg.has(p.MAKE) and (msg.has(p.REPORT) or (msg.length > SHORT_MESSAGE and not msg.has(p.LIVE_FACT)))
    return Route("reflect", "writing", sure=False) if named or described else None


def _tool_use(msg: Instruction) -> Route | None:
    if msg.links:
        return Route("react", "link")
    if msg.has(p.OWN_DATA):
        return Route("react", "file")
    if p.NUMBER.search(msg.whole) and p.MATHS.search(msg.whole):
        return Route("react", "arithmetic")
    if msg.has(p.ACTION, p.BUSINESS):
        return Route("react", "action")
    return Route("react", "lookup") if _needs_facts(msg) or msg.has(p.QUANTITY) else None


def _plain_talk(msg: Instruction) -> Route | None:
    has_figures = re.search(r"\d", msg.whole) or len(p.NUMBER.findall(msg.whole)) > 1
    if has_figures or msg.has(p.MATHS, p.TROUBLE) or (msg.has(p.MINE) and not msg.has(p.HOME_LIFE)):
        return None
    is_social = msg.has(p.SOCIAL, p.MOOD) or _is_personal_remark(msg)
    if is_social and msg.length <= SHORT_MESSAGE and not msg.has(p.REQUEST, p.EXPLAIN):
        return Route("direct", "chat")
    # General knowledge is about kinds of things: no name, no event, no "the one here".
    is_particular = msg.names or msg.has(p.PARTICULAR, p.MEASURE, p.ELLIPSIS, p.REQUEST)
    if msg.has(p.EXPLAIN) or (msg.has(p.GENERAL_QUESTION) and not is_particular):
        return Route("direct", "explanation")
    return None


def _is_personal_remark(msg: Instruction) -> bool:
    """Whether it is an exclamation or news of the speaker's own life. Other statements may report a problem."""
    is_personal = msg.has(p.SPOKEN) or (msg.has(p.HOME_LIFE) and (msg.has(p.FIRST_PERSON) or "了" in msg.ask))
    return is_personal and not (msg.names or msg.has(p.QUESTION, p.LIVE_FACT, p.ELLIPSIS, p.MAKE))


def _needs_facts(msg: Instruction) -> bool:
    # "Tired today" is about the speaker, not about the day.
    about_speaker = msg.has(p.MOOD) or (_is_personal_remark(msg) and not msg.has(p.REQUEST, p.EXPLAIN))
    is_chat = about_speaker and msg.length <= SHORT_MESSAGE
    return (msg.has(p.RECENT) and not is_chat) or msg.has(p.LIVE_FACT, p.SEARCH, p.BUSINESS)


_WRITING_RULES = (_data_report, _research_then_write, _document_needing_facts, _code, _writing)
RULES_WITH_ATTACHMENT: tuple[Rule, ...] = (*_WRITING_RULES, _several_lookups, _several_steps)
RULES: tuple[Rule, ...] = (
    _stock_question,
    _word_problem,  # early, because the people in these stories write letters, plan trips and do research
    _planning,
    *_WRITING_RULES,
    _work_on_given_text,
    _broad_question,
    _several_lookups,
    _several_steps,
    _implied_writing,
    _tool_use,
    _plain_talk,
)
