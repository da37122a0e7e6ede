"""Notices real values under names that no row has, as when regions' totals are given to products.

A name may also be made up of two rows' labels, as a rep of one region is when given another region.
"""

import re

from core.checks.figures.answer.claims import Claim
from core.checks.figures.answer.mentions import IN_SENTENCE
from core.checks.figures.answer.tokens import ENDS
from core.checks.figures.context import Context
from core.checks.figures.results.facts import Fact
from core.checks.figures.results.labels import resembles
from core.checks.figures.vocabulary import listed, meanings, unknown_words
from core.text.language import has_chinese

_CODE = re.compile(r"[A-Z\d_ -]+|.{1,3}|[^A-Z].*")


def is_misnamed(claim: Claim, cell: Fact, context: Context) -> bool:
    return _is_under_invented_label(claim, cell, context) or _names_two_rows(claim, cell)


def _is_under_invented_label(claim: Claim, cell: Fact, context: Context) -> bool:
    """Whether a cell's value stands beside a name, while no name of any row is in the request or the answer."""
    table = cell.measure.table
    dimensions = [each for each in table.dimensions if not each.periods]
    if not dimensions or any(context.named(each).in_answer for each in dimensions) or not _needs_label(claim):
        return False
    labels = [min(each.labels_of(cell.rows)) for each in dimensions]
    said = f"{context.answer}\n{context.request}"
    if not all(_is_missing(label, said) for label in labels):
        return False
    return _has_unknown_name(claim, table.query, is_chinese=has_chinese(labels[0]))


def _needs_label(claim: Claim) -> bool:
    """Whether a figure is precise, and no word such as "total" or "highest" stands in for its row's name."""
    is_described = bool(claim.roles & {"unnamed", "total", "average", *ENDS})
    return claim.figure.is_precise and not (claim.token.is_baseline or is_described)


def _has_unknown_name(claim: Claim, query: str, is_chinese: bool) -> bool:
    """Whether a name stands beside the figure that is in the labels' language, and not in the query."""
    words = [word for word in unknown_words(_name_beside(claim)) if word.lower() not in query.lower()]
    return any(_is_name(word) and has_chinese(word) == is_chinese for word in words)


def _is_missing(label: str, said: str) -> bool:
    """Whether an answer would write a label as it is, and this one has nothing like it."""
    is_code = label.lower() in listed("blank").values() or (_CODE.fullmatch(label) and not has_chinese(label))
    return not is_code and has_chinese(label) == has_chinese(said) and not resembles(label, said)


def _name_beside(claim: Claim) -> str:
    """Return the text that would name a figure: its row's first cell, or its clause."""
    if claim.sentence.header:
        row = claim.answer[claim.sentence.start : claim.sentence.end]
        return row.strip("| ").partition("|")[0]
    return claim.unlabelled


def _is_name(word: str) -> bool:
    if has_chinese(word):
        return len(word) > 1
    return word[0].isupper() and (word.lower(),) not in meanings("roles")


def _names_two_rows(claim: Claim, cell: Fact) -> bool:
    """Whether a cell stands by its own name in one dimension and by another row's in a second."""
    if len(claim.sentence.figures) != 1:
        return False
    fits = []
    for dimension in cell.measure.table.varied:
        near = [each for each in claim.mentions(dimension) if each.place in IN_SENTENCE]
        if near and near[0].place in ("in the row", "before", "earlier"):
            fits.append(any(each.covers(cell.rows) for each in near))
    return any(fits) and not all(fits)
