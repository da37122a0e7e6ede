"""Runs the parts of the figure check in order."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import MAX_EMAX, MIN_EMIN, localcontext

from core.checks.figures.binding import Binder
from core.checks.figures.clauses import Clause, Sentence
from core.checks.figures.columns import odd_ones_out
from core.checks.figures.directions import wrong_direction
from core.checks.figures.evidence import echoes
from core.checks.figures.labels import label_index
from core.checks.figures.ranks import wrong_rank
from core.checks.figures.reading import Reader
from core.checks.figures.result_rows import grids
from core.checks.figures.stated import Stated, stated_figures
from core.checks.figures.tables import Table, read_table
from core.checks.figures.texts import Source
from core.domain.events import Figure

MAX_CHARACTERS = 2_000_000  # of all sources; beyond it the longest are read only in part
MAX_CLAIMS = 200  # clauses whose ranks and directions are judged
MAX_QUOTE = 60  # characters
PRECISION = 2100  # digits, enough for whatever the calculator gives


def check_figures(answer: str, sources: Sequence[Source]) -> list[Figure]:
    """Return each distinct figure with its source or its fault, and then each wrong rank and direction."""
    with localcontext(prec=PRECISION, Emax=MAX_EMAX, Emin=MIN_EMIN):
        sources = _within_limit(sources)
        tables = [table for source in sources for table in _tables(source) if table.measures]
        stated = stated_figures(answer, (text for each in sources for text in (each.text, each.arguments)))
        _infer_scales(tables, stated)
        sentences = Reader(answer, stated, label_index(tables, answer)).sentences()
        clauses = [clause for sentence in sentences for clause in sentence.clauses]
        found = [*_figures(sentences, Binder(answer, sentences, tables, sources)), *_claims(clauses, tables)]
    return list(dict.fromkeys(found))


def _figures(sentences: Sequence[Sentence], binder: Binder) -> list[Figure]:
    """The plain figures are settled first, because the others may have been worked out from them."""
    figures = [(token, clause) for sentence in sentences for clause in sentence.clauses for token in clause.figures]
    for token, _ in figures:
        binder.look_up(token)
    verdicts = {token: binder.verdict(token, clause, is_last_try=False) for token, clause in figures}
    for _ in range(2):  # a figure may follow from one that comes after it
        unsettled = [(token, clause) for token, clause in figures if not token.source]
        for token, clause in unsettled:
            verdicts[token] = binder.verdict(token, clause, is_last_try=True)
        if not any(token.source for token, _ in unsettled):
            break
    for token in odd_ones_out(sentences):
        verdict = verdicts[token]
        if verdict and verdict.source:
            verdicts[token] = replace(verdict, source="", fault="label")
    backed = {verdict.text for verdict in verdicts.values() if verdict and verdict.source}
    found = []
    for token, clause in figures:
        if verdict := verdicts[token]:
            is_repeated = not verdict.source and not verdict.fault and verdict.text in backed
            if not is_repeated or any("label" in each.roles for each in (clause, *clause.before)):
                found.append(verdict)
    return found


def _claims(clauses: Sequence[Clause], tables: Sequence[Table]) -> Iterator[Figure]:
    worded = [clause for clause in clauses if clause.roles - {"label", "figure", "comma", "open", "close"}]
    for clause in worded[:MAX_CLAIMS]:
        quote = clause.text.replace("*", "").strip(" ,，.。;；:：()（）|—")[:MAX_QUOTE]
        if cells := wrong_rank(clause, tables):
            yield Figure(quote, "", "rank", cells)
        elif cells := wrong_direction(clause, tables):
            yield Figure(quote, "", "direction", cells)


def _infer_scales(tables: Sequence[Table], stated: Sequence[Stated]) -> None:
    """A column is in 万 or in millions if the answer writes its very digits so, and never writes a cell in full."""
    scaled = [figure for figure in stated[:MAX_CLAIMS] if figure.readings[0].scale]
    for table in tables:
        sizes = {size for measure in table.measures for size in measure.sizes}
        fitting = {each.readings[0].scale for each in scaled if _digits_of(each) in sizes}
        if len(fitting) == 1 and len(scaled) > 1 and max(sizes) < min(each.value for each in scaled):
            for measure in table.measures:
                measure.scales |= fitting


def _digits_of(figure: Stated) -> float:
    return float(figure.readings[0].value.scaleb(-figure.readings[0].scale))


def _tables(source: Source) -> Iterator[Table]:
    if not source.is_result:
        return
    repeated = echoes(source.arguments)
    for grid in grids(source.text):
        yield read_table(grid, Table(source.label, source.arguments, 0), repeated)
    for number, query in enumerate(source.queries, 1):
        for grid in grids(query.result):
            yield read_table(grid, Table(source.label, query.sql, number), ())


def _within_limit(sources: Sequence[Source]) -> list[Source]:
    room = longest = MAX_CHARACTERS
    for done, length in enumerate(sorted(len(source.text) for source in sources)):
        longest = room // (len(sources) - done)
        if length > longest:
            break
        room -= length
    return [replace(source, text=source.text[:longest]) for source in sources]
