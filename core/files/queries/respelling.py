"""Correcting the column names and cell values in a query to the way that the table spells them."""

import re
from collections.abc import Collection, Sequence

from core.domain.events import TableOutline
from core.files.queries.identifiers import quote_name, quote_text
from core.files.queries.mentions import terms
from core.text.words import letters

QUOTED = re.compile(r"""'((?:[^']|'')*)'|"((?:[^"]|"")*)\"""")
SECOND_ORDER = re.compile(r"(.*\bLIMIT \d+)\s+(ORDER BY .*)", re.DOTALL | re.IGNORECASE)


def respelled(query: str, tables: Sequence[TableOutline]) -> str:
    """The query with each quoted name or text that is short for exactly one column or mentioned value written out."""
    names = {name for table in tables for name in (table.name, *table.columns)}
    values = {mention.value for table in tables for mention in table.mentions}

    def corrected(found: re.Match[str]) -> str:
        text, name = found.groups()
        if name is not None:
            return quote_name(_meant(name.replace('""', '"'), names))
        return found[0] if "%" in text else quote_text(_meant(text.replace("''", "'"), values))

    # Small models write "the cheapest of the top five" as one ORDER BY after another.
    twice_ordered = SECOND_ORDER.fullmatch(query)
    if twice_ordered and twice_ordered[1].count("(") == twice_ordered[1].count(")"):
        query = f"({twice_ordered[1]}) {twice_ordered[2]}"
    return QUOTED.sub(corrected, query)


def _meant(written: str, known: Collection[str]) -> str:
    """The one known text with the same letters and digits, or else with all of its terms, or else the written one."""
    wanted = terms(written)
    same_letters = [text for text in known if letters(text) == letters(written)]
    candidates = same_letters or [text for text in known if wanted and wanted <= terms(text)]
    return candidates[0] if len(candidates) == 1 and written not in known else written
