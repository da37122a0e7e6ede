"""Builds a report's `where` from the user's words, so that it is right for later files too."""

import re
from collections.abc import Sequence

from core.domain.events import TableOutline
from core.domain.files import Mention
from core.files.queries.identifiers import quote_name, quote_text
from core.files.queries.mentions import terms
from core.files.queries.statuses import ANY_COLUMN, KINDS, kinds_in
from core.files.reports.vocabulary import mentions
from core.routing.instruction import read
from core.routing.patterns import any_of
from core.routing.report_requests import DATA, FILLER, PERIOD

MAX_STATUS_COLUMNS = 3
MAX_PHRASE = 30  # characters
CLAUSE_END = re.compile(r"[,.;!?。\n]| but |但是?")
LEAVE_OUT = any_of(r"leave out|exclud\w+|filter out|去掉|去除|排除|剔除|不包?含|不包括|不算|不计入?")
ALSO_LEAVE_OUT = any_of(r"""without|except|ignor\w+|drop|remove|omit|skip|no|net of|out$|minus
    leave(?= [\w ]+ out)|left out
    (?:not|don't|doesn't|never|shouldn't) (?:be )?(?:count|includ)\w*|不要|别算|扣除|扣掉|除了|除外|忽略""")
KEEP = any_of(r"""includ\w+|keep|count|back|only|just|show|list
    (?:not|don't|never) (?:leave out|exclude|ignore|drop|remove)
    包[含括]|保留|算上|加上|加回|只|列出|(?:不[要用]?|别)(?:排除|去掉|剔除)""")
# What may stand beside a status in "leave out all the refunded orders", without narrowing it.
GENERAL = any_of(
    r"all|any|or|rows?|ones|items?|lines?|transactions?|status|are|is|were|also|now|always|已|的|所有|记录|状态|为"
)


def left_out_statuses(texts: Sequence[str]) -> list[str]:
    """Return the kinds of status, such as "refund", that the texts leave out. A later text overrules an earlier one."""
    left_out: dict[str, bool] = {}
    for clause in (clause for text in texts for clause in CLAUSE_END.split(read(text).ask)):
        verbs = verbs_in(clause)
        for kind, pattern in KINDS.items():
            status = re.search(pattern, clause)
            if status and verbs:
                left_out[kind] = is_left_out(verbs, status.start())
    return [kind for kind, is_out in left_out.items() if is_out]


def verbs_in(clause: str) -> list[tuple[re.Match[str], bool]]:
    """Return the verbs that say which rows count, each with whether it leaves rows out."""
    verbs = [(found, True) for pattern in (LEAVE_OUT, ALSO_LEAVE_OUT) for found in pattern.finditer(clause)]
    return verbs + [(found, False) for found in KEEP.finditer(clause)]


def is_left_out(verbs: Sequence[tuple[re.Match[str], bool]], position: int) -> bool:
    """Return the sense of the last verb before the position, or else the next. "Don't exclude" is one verb."""
    before = [(found.end(), len(found[0]), sense) for found, sense in verbs if found.start() < position]
    after = [(-found.start(), len(found[0]), sense) for found, sense in verbs]
    return max(before or after)[2]


def condition(
    table: TableOutline, requests: Sequence[str], lessons: Sequence[str], kept: list[Mention], left_out: list[Mention]
) -> str:
    """Return the condition for the values that the model picked, and for the statuses that the words leave out."""
    texts = [*lessons, *requests]
    conditions = []
    for kind in left_out_statuses(texts):
        of_kind = [mention for mention in table.mentions if kind in kinds_in(mention.value)]
        exact = [mention for mention in of_kind if _is_quoted_in_full(mention, kind, texts)]
        kept = [mention for mention in kept if mention not in of_kind]
        left_out = [mention for mention in left_out if mention not in of_kind] + exact
        if not exact:
            conditions += not_of_kind(kind, table, of_kind)
    for column in dict.fromkeys(mention.column for mention in kept):
        values = ", ".join(quote_text(mention.value) for mention in kept if mention.column == column)
        conditions.append(f"{quote_name(column)} IN ({values})")
    for mention in left_out:  # unlike <>, this keeps the rows whose cell is empty
        conditions.append(f"{quote_name(mention.column)} IS DISTINCT FROM {quote_text(mention.value)}")
    for phrase in _unknown_values(table, requests):  # the report then says that nothing matched
        conditions.append(f"{ANY_COLUMN} IS DISTINCT FROM {quote_text(phrase)}")
    return " AND ".join(conditions)


def _is_quoted_in_full(mention: Mention, kind: str, texts: Sequence[str]) -> bool:
    """Whether the user named one particular status of the kind, such as "partially refunded"."""
    value = mention.value.lower()
    qualifier = re.sub(rf"(?:{KINDS[kind]})[a-z]*|已|\W", "", value)
    return bool(qualifier) and any(value in text.lower() for text in texts)


def not_of_kind(kind: str, table: TableOutline, of_kind: Sequence[Mention]) -> list[str]:
    statuses = [name for name in table.columns if mentions(name, "status")]
    columns = list(dict.fromkeys([*(mention.column for mention in of_kind), *statuses]))[:MAX_STATUS_COLUMNS]
    conditions = [f"NOT is_{kind}({quote_name(name)})" for name in columns]
    for name in table.columns:  # a yes-or-no column, such as "Refunded"
        if name not in columns and re.fullmatch(rf"(?:is[ _]?|是否)?已?(?:{KINDS[kind]})(?:l?ed)?", name.lower()):
            conditions.append(f"NOT is_yes({quote_name(name)})")
    return conditions or [f"NOT is_{kind}(COLUMNS(*))"]


def _unknown_values(table: TableOutline, requests: Sequence[str]) -> list[str]:
    """Return what the requests leave out that is no status, column or value of the table."""
    known = terms(" ".join([*table.columns, *(mention.value for mention in table.mentions)]))
    phrases = []
    for clause in (clause for text in requests for clause in CLAUSE_END.split(read(text).ask)):
        verb = LEAVE_OUT.search(clause)
        if not verb or KEEP.search(clause) or kinds_in(clause) or PERIOD.search(clause):
            continue
        words = GENERAL.sub(" ", DATA.sub(" ", clause[verb.end() :])).split()
        phrase = " ".join(word for word in words if not FILLER.fullmatch(word))
        if terms(phrase) and not terms(phrase) & known and len(phrase) <= MAX_PHRASE:
            phrases.append(phrase)
    return list(dict.fromkeys(phrases))
