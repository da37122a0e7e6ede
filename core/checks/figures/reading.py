"""Reads an answer's paragraphs, lists and tables into sentences of clauses."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise

from core.checks.figures.clauses import SIGNS, Clause, Sentence, Token
from core.checks.figures.labels import Labels
from core.checks.figures.result_rows import RULE
from core.checks.figures.stated import Stated
from core.checks.figures.vocabulary import Phrase, Word, longest_at, meanings, words_of
from core.text.numbers import NUMBER_WORDS, UNITS

MAX_TOKENS = 120  # of a sentence. A longer one is read as several, which keeps the time linear

_SENTENCE = re.compile(r"\S.*?(?:[。！？；;]|(?<!\bvs)[.!?]\**(?=\s+[^a-z\d]|$)|$)")
_BULLET = re.compile(r"\s*(?:[-*•+]\s|\d{1,2}[.)、）](?!\d))(?=.*\S)")
_MARKS = {",": "comma", "，": "comma", "—": "comma", "(": "open", "（": "open", ")": "close", "）": "close"}
_MARKS |= {"?": "question", "？": "question", "|": "breaks", "·": "comma", ">": "comma", ":": "colon", "：": "colon"}
_STARTS_CLAUSE = {"comma", "open", "close", "joins", "breaks", "baseline", "to", "follows", "colon", "contrast"}
_IN_HEADER = {"rise": "change", "fall": "change"}
_KEPT_IN_HEADER = {"label", "change", "gap", "share", "times", "average", "rate", "total", "unnamed"}
_LIST_GAP = re.compile(r"[\s*%]*[^\W\d]{0,2}?(?:[,，、/]|,? ?and|[和与及&])[\s*$€£¥+-]*(?:the )?")


class Reader:
    def __init__(self, text: str, figures: Sequence[Stated], labels: dict[Phrase, Labels]) -> None:
        self.text, self.labels = text, labels
        self.figures, self.starts = figures, [figure.start for figure in figures]
        self.known = {**meanings("measures"), **meanings("roles"), **labels}

    def sentences(self) -> list[Sentence]:
        found: list[Sentence] = []
        above: list[tuple[int, Sentence]] = []  # headings, lead-ins and list items, each with its depth
        header: list[tuple[int, int]] = []
        block = 1
        for line in re.finditer(r"[^\n]+", self.text):
            text = line[0].rstrip()
            if RULE.fullmatch(text) or not text:
                continue
            if text.count("|") > 1 or (" | " in text and not _BULLET.match(text)):
                cells = [cell.span() for cell in re.compile(r"[^|]+").finditer(self.text, *line.span())]
                if len(cells) == len(header):
                    found.append(self._row(header, cells, [sentence for _, sentence in reversed(above)]))
                    found[-1].block = block
                    continue
                header = cells
            else:
                header = []
            depth = _depth(text)
            if not header:
                above = [each for each in above if each[0] < depth]
            read = self._paragraph(line, [sentence for _, sentence in reversed(above)])
            found += read
            if read and read[0].is_item:
                read[0].block = block
            else:
                block += 1
            if read and not header and (depth != 8 or text.rstrip("* ").endswith((":", "："))):
                above.append((depth, read[-1]))
        found = [sentence for sentence in found if sentence.clauses]
        figures = [token for sentence in found for token in sentence.figures]
        said = frozenset().union(*(sentence.topics for sentence in found))
        for sentence in found:
            sentence.all_figures, sentence.all_topics = figures, said
        return found

    def _paragraph(self, line: re.Match[str], headings: list[Sentence]) -> list[Sentence]:
        found: list[Sentence] = []
        bullet = _BULLET.match(line[0])
        for written in _SENTENCE.finditer(self.text, line.start() + (bullet.end() if bullet else 0), line.end()):
            tokens = self._tokens(*written.span())
            for first in range(0, len(tokens), MAX_TOKENS):
                part = tokens[first : first + MAX_TOKENS]
                start = part[0].start if first else written.start()
                end = part[-1].end if first + MAX_TOKENS < len(tokens) else written.end()
                sentence = Sentence(self.text[start:end], headings, found[-1] if found else None)
                sentence.is_item = bool(bullet)
                sentence.clauses = self._clauses(sentence, part, start, end)
                found.append(sentence)
        return found

    def _row(self, header: list[tuple[int, int]], cells: list[tuple[int, int]], headings: list[Sentence]) -> Sentence:
        """Read a row of a table. Each cell is a clause that also has its header and the labels of its row."""
        row = Sentence(self.text[cells[0][0] : cells[-1][1]], headings, is_row=True)
        tokens = [self._tokens(*cell) for cell in cells]
        names = [at for at, each in enumerate(tokens) if not any(token.figure for token in each)][:3]
        shared = [token for at in names for token in _as_header(tokens[at]) if token.labels or at == names[0]]
        row_name = " ".join(self.text[slice(*cells[at])] for at in names[:1])
        for at, cell in enumerate(cells):
            for clause in self._clauses(row, tokens[at][:MAX_TOKENS], *cell):
                clause.tokens += [*_as_header(self._tokens(*header[at])), *shared]
                clause.column = at
                clause.header = f"{row_name} | {self.text[slice(*header[at])]}"
                row.clauses.append(clause)
        return row

    def _clauses(self, sentence: Sentence, tokens: list[Token], start: int, end: int) -> list[Clause]:
        listing = self._inside_lists(tokens)
        groups: list[list[Token]] = [[]]
        for token in tokens:
            last = groups[-1][-1].role if groups[-1] else ""
            if token.role == "colon" and not any(each.role in ("figure", "close", *SIGNS) for each in groups[-1]):
                continue
            if token.role in _STARTS_CLAUSE and token not in listing and last:
                groups.append([])
            elif token.labels and last == "leads" and self._is_verb(groups[-1][-1], token):  # "North led East"
                groups[-1][-1].role = "more"
                groups.append([Token(token.start, token.start, "baseline")])
            elif token.labels and last in ("more", "less") and groups[-1][0].role != "baseline":  # "10% above April"
                groups.append([Token(token.start, token.start, "baseline")])
            groups[-1].append(token)
        edges = [start, *(group[0].start for group in groups[1:]), end]
        clauses, is_aside = [], False
        for group, (first, stop) in zip(groups, pairwise(edges), strict=True):
            if group:
                is_aside = group[0].role == "open" or (is_aside and group[0].role != "close")
                clauses.append(Clause(sentence, group, self.text[first:stop], first, is_aside=is_aside))
        return clauses

    def _is_verb(self, word: Token, following: Token) -> bool:
        between = self.text[word.start : following.start].split()
        return between[0] in ("led", "leads", "topped", "tops", "领先") and between[1:] in ([], ["the"])

    def _inside_lists(self, tokens: list[Token]) -> set[Token]:
        """Return the commas and conjunctions that join two labels or two figures, and so start no clause."""
        inside: set[Token] = set()
        items = [at for at, token in enumerate(tokens) if token.role in ("label", "figure")]
        for first, second in reversed(list(pairwise(items))):
            left, right = tokens[first], tokens[second]
            are_figures = left.figure and right.figure and left.is_percent == right.is_percent
            gap = self.text[left.end : right.start]
            # In "5,000, 300 more" the comma does start a clause, since no list goes on after it.
            is_list = right in inside or "and" in gap or not re.search("[,，]", gap)
            if (are_figures or left.labels.keys() & right.labels.keys()) and is_list and _LIST_GAP.fullmatch(gap):
                inside.update(tokens[first:second])
                left.is_listed = right.is_listed = True
        return inside

    def _tokens(self, start: int, end: int) -> list[Token]:
        words = words_of(self.text[start:end], start)
        stems = [word.stem for word in words]
        figures = self.figures[bisect_left(self.starts, start) : bisect_left(self.starts, end)]
        figure_at = {place: figure for figure in figures for place in range(figure.start, figure.end)}
        hedges = {place for figure in figures for place in figure.hedged}
        tokens, done = [], start
        for at, word in enumerate(words):
            if word.start < done:
                continue
            phrase = longest_at(stems, at, self.known)
            last = words[at + len(phrase) - 1] if phrase else word
            figure = figure_at.get(word.start)
            if phrase in self.labels and self._is_label(phrase, word, last, figure_at.get(last.end - 1)):
                token = Token(word.start, last.end, "label", self.labels[phrase])
            elif figure:
                token = Token(figure.start, figure.end, "figure", figure=figure)
            else:
                token = Token(word.start, last.end, meanings("roles").get(phrase) or _MARKS.get(word.stem, ""))
            if word.stem == "over" and not "".join(stems[at + 1 : at + 2]).isalnum():  # "2.8% over."
                token.role = "more"
            if word.stem in ("top", "bottom") and _is_count("".join(stems[at + 1 : at + 2])):  # "the top three"
                token.role = "unnamed"
            done = token.end
            is_hedge = word.start in hedges and not token.figure and not token.labels
            if token.role not in ("", "plain") and not is_hedge:
                tokens.append(token)
        return tokens

    def _is_label(self, phrase: Phrase, first: Word, last: Word, figure: Stated | None) -> bool:
        """A label that is also a common word, such as "A", "May" or "Other", needs its capital."""
        if figure and (figure.end > last.end or figure.start < first.start or figure.readings[0].unit.kind):
            return figure.start > first.start and figure.end <= last.end
        written = self.text[first.start : last.end]
        if written.isascii() and written.endswith("s") and written[:-1] in UNITS:  # "9 days" is not the label "Day"
            return False
        if any(written in labels for labels in self.labels[phrase].values()) and len(written) > 2:
            return True
        is_common = len(written) <= 2 or written == "may" or phrase in meanings("roles")
        return not (is_common and written.isascii() and written.isalpha() and written.islower())


def _is_count(word: str) -> bool:
    return word.isdecimal() or word in NUMBER_WORDS


def _depth(line: str) -> int:
    """Headings are 1 to 6, a line in bold 7, a paragraph 8, and list items more by their indent."""
    if line.startswith("#"):
        return min(6, len(line) - len(line.lstrip("#")))
    if _BULLET.match(line) or line.startswith("  "):
        return 9 + min(12, len(line) - len(line.lstrip()))
    return 7 if line.startswith("**") and line.rstrip(":：").endswith("**") and line.count("**") == 2 else 8


def _as_header(tokens: list[Token]) -> list[Token]:
    """Return what a header says of each cell under it. "Growth" there claims no direction."""
    renamed = [Token(each.start, each.end, _IN_HEADER.get(each.role, each.role), each.labels) for each in tokens]
    return [token for token in renamed if token.role in _KEPT_IN_HEADER]
