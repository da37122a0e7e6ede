"""Applies a chat's standing facts to a table: which rows count, what is summed, and what it is split by.

Code does this, so that it holds for every model and for recipes. A fact is applied only if every word of its rule is
understood. Any other fact about the table is returned as not applied, so that the user is told.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from core.domain.events import TableOutline
from core.domain.files import Mention
from core.files.queries.identifiers import quote_name, quote_text
from core.files.queries.mentions import terms
from core.files.queries.statuses import KINDS, kinds_in
from core.files.reports.arguments import ReportArguments
from core.files.reports.conditions import left_out_kinds
from core.files.reports.translator import ReportTranslator, as_text
from core.routing.instruction import read
from core.routing.patterns import any_of
from core.tools.report_filter import (
    ALSO_LEAVE_OUT,
    CLAUSE_END,
    GENERAL,
    KEEP,
    LEAVE_OUT,
    is_left_out,
    left_out_statuses,
    not_of_kind,
    verbs_in,
)

MAX_QUOTED = 200  # characters of a fact
MAX_LISTED = 5

TOTALS = r"sales|revenues?|takings|turnover|gmv|totals?|figures|amounts|销售额?|销量|营收|营业额|业绩|总额|金额"
FIGURES = any_of(rf"{TOTALS}|reports?|[周月日年]报|报[告表]|统计")
ROWS = any_of(r"orders?|rows?|transactions?|records?|purchases?|订单|交易|记录")
# These verbs speak of counting by themselves. "No" and "without" need a word such as "sales" beside them.
COUNTING = any_of(rf"{LEAVE_OUT.pattern}|count\w*|ignor\w+|omit|net of|leave \w+(?: \w+)? out|别算|只算|扣除|忽略")
ONLY = any_of(r"only|just|只|仅")
SPLIT_BY = any_of(r"by|per|按")
MEANS = any_of(r"is|are|means?|uses?|是|指|用|以|取")
CALENDAR = any_of(r"(?:sales|business|reporting|fiscal) (?:week|month|year)s? (?:start|begin|run|end)s?|财年|统计周")
PERSONAL = re.compile(r"(?:i|i'm|my)\b|我(?!们)")
FILLER = any_of(r"""the|a|an|our|my|we|i|you|it|they|them|this|that|which|been|have|has|was|be|do|does|don't|doesn't|not
    should|must|never|please|remember|when|whenever|from|in|into|of|for|to|towards?|as|on|with|and|every|each|want|left
    leave|out|where|gets?|calculat\w+|comput\w+|count\w*|includ\w+|reported|reporting|numbers|data|weekly|monthly|net|column|field
    br(?:eak|oken)|down|split|group\w*|marked|again|anymore|longer
    我们?|请|记住|以后|一律|都|要|需要|应该?|必须|在|把|从|时候?|计算|算|计入|数据|[里中内了和与及或是也做写出再掉]
    列|字段|为准|拆分|分组|汇总""")


@dataclass(frozen=True)
class Rule:
    """What one fact asks for."""

    kinds: dict[str, bool] = field(default_factory=dict)  # of status, each with whether it is left out
    values: dict[Mention, bool] = field(default_factory=dict)  # likewise
    only: tuple[Mention, ...] = ()
    columns: dict[str, str] = field(default_factory=dict)  # for the arguments `measure` and `by`


@dataclass(frozen=True)
class FactUse:
    arguments: ReportArguments  # with the facts applied
    applied: tuple[str, ...] = ()
    not_applied: tuple[str, ...] = ()

    def notes(self, t: ReportTranslator, *, model_may_have_applied: bool = False) -> list[str]:
        """Return the sentences that tell the user of both."""
        doubt = "facts.unsure" if model_may_have_applied else "facts.not_applied"
        groups = {"facts.applied": self.applied, doubt: self.not_applied}
        return [t(key, facts=_quoted(facts, t)) for key, facts in groups.items() if facts]


def may_name_values(fact: str) -> bool:
    """Whether the table must be searched for the fact's words before it can be understood."""
    return any(map(_is_row_rule, _clauses(fact)))


def apply_facts(
    facts: Sequence[str],
    requests: Sequence[str],
    table: TableOutline,
    arguments: ReportArguments,
    number_columns: Sequence[str] = (),
) -> FactUse:
    """Add the facts' rules to the arguments. A later fact overrules an earlier one, and a request overrules both."""
    rules = {fact: _read_rule(fact, table, number_columns) for fact in facts if _is_about_table(fact, table)}
    understood = {fact: rule for fact, rule in rules.items() if rule}
    applied: list[str] = []
    conditions: list[str] = []
    decided: set[object] = set()  # what a later fact has already ruled on
    for fact, rule in reversed(understood.items()):
        own = _conditions(rule, decided, table, requests, arguments.where)
        measure, by = arguments.measure or rule.columns.get("measure", ""), arguments.by or rule.columns.get("by", "")
        if own or (measure, by) != (arguments.measure, arguments.by):
            applied.insert(0, fact)
        arguments = replace(arguments, measure=measure, by=by)
        conditions += own
    not_applied = [fact for fact in rules if fact not in understood]
    return FactUse(replace(arguments, where=_joined(arguments.where, conditions)), tuple(applied), tuple(not_applied))


def apply_to_question(facts: Sequence[str], question: str, table: TableOutline) -> FactUse:
    """Return only a `where`. A question that names a status, as "how many were refunded?" does, wants its rows."""
    requests = [question, *(f"include {kind}" for kind in kinds_in(question))]
    on_rows = [fact for fact in facts if not _only_splits(fact, table)]
    use = apply_facts(on_rows, requests, table, ReportArguments())
    if "COLUMNS(*)" in use.arguments.where:  # no column is known to hold the status
        return FactUse(ReportArguments(), (), use.applied + use.not_applied)
    return use


def _only_splits(fact: str, table: TableOutline) -> bool:
    rule = _read_rule(fact, table, ())
    return rule is not None and rule == Rule(columns=rule.columns)


def _clauses(fact: str) -> list[str]:
    text = re.sub('["“”「」]', " ", fact)  # in a rule, quoted words are values, not a passage
    return [clause.strip() for clause in CLAUSE_END.split(read(text).whole) if clause.strip()]


def _is_row_rule(clause: str) -> bool:
    if not verbs_in(clause):
        return False
    return bool(COUNTING.search(clause) or FIGURES.search(clause) or (ONLY.search(clause) and ROWS.search(clause)))


def _is_about_table(fact: str, table: TableOutline) -> bool:
    return any(_clause_is_about_table(clause, table) for clause in _clauses(fact))


def _clause_is_about_table(clause: str, table: TableOutline) -> bool:
    names_column = bool(_named(clause, table.columns))
    if _is_row_rule(clause):
        leaves_out = any(sense for _, sense in verbs_in(clause))  # "keep reports short" is no rule on rows
        names_rows = (
            (FIGURES if leaves_out else any_of(TOTALS)).search(clause) or ROWS.search(clause) or kinds_in(clause)
        )
        return bool(names_rows or names_column or _mentions_in(clause, table))
    if kinds_in(clause) and FIGURES.search(clause):
        return True
    if PERSONAL.match(clause):
        return False
    if CALENDAR.search(clause) or (names_column and FIGURES.search(clause) and SPLIT_BY.search(clause)):
        return True
    # A definition, such as "amounts are in cents", but not "the sales manager is away".
    subjects = "|".join([TOTALS, *(_name_pattern(column) for column in table.columns)])
    definition = (
        rf"(?:(?:the|our|all) |我们的?)?(?:{subjects})(?: column| figures|列)? ?(?:{MEANS.pattern}|should|按|的?单位)"
    )
    return bool(re.match(definition, clause, re.ASCII))


def _read_rule(fact: str, table: TableOutline, number_columns: Sequence[str]) -> Rule | None:
    """Return the fact's rule, or None if a part of it is not understood, as in "exclude refunds over $100"."""
    rule = Rule()
    for clause in _clauses(fact):
        mentions = _mentions_in(clause, table)
        if not _clause_is_about_table(clause, table):
            if mentions or any(map(str.isdigit, clause)):  # it may narrow the rule
                return None
        elif not _is_understood(clause, [*(mention.value for mention in mentions), *table.columns]):
            return None
        elif _is_row_rule(clause) and (mentions or kinds_in(clause)):
            rule = _with_rows(rule, clause, mentions)
        elif chosen := _chosen_column(clause, table, number_columns):
            rule = replace(rule, columns=rule.columns | chosen)
        else:
            return None
        if mentions and rule.kinds and not all(kinds_in(mention.value) for mention in mentions):
            return None  # "refunds in the North" may be one condition or two
    return rule


def _with_rows(rule: Rule, clause: str, mentions: Sequence[Mention]) -> Rule:
    verbs, kinds, values = verbs_in(clause), dict(rule.kinds), dict(rule.values)
    # "Partly refunded" is one value, while "refunded" stands for every spelling of its kind.
    exact = [mention for mention in mentions if not _is_bare_status(mention.value)]
    for kind, pattern in KINDS.items():
        status = re.search(pattern, clause)
        if status and not any(kind in kinds_in(mention.value) for mention in exact):
            kinds[kind] = is_left_out(verbs, status.start())
    for mention in exact:
        values[mention] = is_left_out(verbs, clause.find(mention.value.lower()))
    only = [mention for mention in mentions if ONLY.search(clause) and not values.get(mention)]
    return replace(rule, kinds=kinds, values=values, only=(*rule.only, *only))


def _is_bare_status(value: str) -> bool:
    return bool(kinds_in(value)) and _is_understood(value.lower(), ())


def _chosen_column(clause: str, table: TableOutline, number_columns: Sequence[str]) -> dict[str, str]:
    """Read "break reports down by product" and "revenue means the net column"."""
    for name, cue, columns in (("by", SPLIT_BY, table.columns), ("measure", MEANS, number_columns)):
        found = cue.search(clause)
        named = _named(clause[found.end() :], table.columns) if found else []
        if len(named) == 1 and named[0] in columns:
            return {name: named[0]}
    return {}


def _is_understood(clause: str, names: Iterable[str]) -> bool:
    """Whether the clause holds nothing but verbs of counting, statuses, these names and filler."""
    for name in sorted(names, key=len, reverse=True):
        clause = any_of(_name_pattern(name)).sub(" ", clause)
    clause = re.sub(rf"(?:{'|'.join(KINDS.values())})(?:(?<=cancel)[a-z]*)?", " ", clause)
    for known in (LEAVE_OUT, ALSO_LEAVE_OUT, KEEP, FIGURES, ROWS, FILLER, GENERAL, ONLY, SPLIT_BY, MEANS):
        clause = known.sub(" ", clause)
    return not any(map(str.isalnum, clause))


def _name_pattern(name: str) -> str:
    words = name.lower().replace("_", " ").split() or ["_"]
    return "[ _]".join(map(re.escape, words)) + "s?"


def _named(text: str, names: Iterable[str]) -> list[str]:
    return [name for name in names if any_of(_name_pattern(name)).search(text)]


def _mentions_in(clause: str, table: TableOutline) -> list[Mention]:
    """Return the cell values that the clause spells out. One that stands in several columns is taken from the first."""
    found: dict[str, Mention] = {}
    for mention in table.mentions:
        if _named(clause, [mention.value]):
            found.setdefault(mention.value, mention)
    return list(found.values())


def _conditions(
    rule: Rule, decided: set[object], table: TableOutline, requests: Sequence[str], where: str
) -> list[str]:
    """Return the rule's conditions on what no later fact, request or `where` has ruled on."""
    conditions = []
    asked = terms(" ".join([*requests, where]))
    for kind in (kind for kind, left_out in rule.kinds.items() if left_out and kind not in decided):
        is_asked_for = kind not in left_out_statuses([f"exclude {kind}", *requests])
        is_filtered_on = kind in kinds_in(where) and f"not is_{kind}(" not in where.lower()
        if not (is_asked_for or is_filtered_on):
            conditions += not_of_kind(kind, table, [one for one in table.mentions if kind in kinds_in(one.value)])
    for mention, left_out in rule.values.items():
        if left_out and mention not in decided and not terms(mention.value) <= asked:
            conditions.append(f"{quote_name(mention.column)} IS DISTINCT FROM {quote_text(mention.value)}")
    for column in dict.fromkeys(mention.column for mention in rule.only):
        if column not in decided and not _named(where.lower(), [column]):
            values = ", ".join(quote_text(mention.value) for mention in rule.only if mention.column == column)
            conditions.append(f"{quote_name(column)} IN ({values})")
    decided.update(rule.kinds, rule.values, (mention.column for mention in rule.only))
    return conditions


def _joined(where: str, conditions: Sequence[str]) -> str:
    if not (where and conditions):
        return where or " AND ".join(dict.fromkeys(conditions))
    where = re.sub(r"(?i)^where\s+", "", where).rstrip("; ")
    own = [where] if left_out_kinds(f"({where})") else [f"({where}\n)" if "--" in where else f"({where})"]
    return " AND ".join(dict.fromkeys([*own, *conditions]))


def _quoted(facts: Sequence[str], t: ReportTranslator) -> str:
    return t.listed([t("quoted", text=as_text(fact.rstrip(".。"), MAX_QUOTED)) for fact in facts], MAX_LISTED)
