"""Finds the passages for a question: those that hold its words, and those that the best of them lead to.

"Where is the maker of the Lark kettle based?" needs the passage on the kettle, and then the one on the firm that it
names, which may share no word with the question.
"""

import math
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from core.domain.files import Passage
from core.domain.ports import Files
from core.support.threads import in_thread
from core.text.keywords import keywords
from core.text.language import has_chinese
from core.text.words import MAX_TEXT, words

Hit = tuple[int, Passage]  # with the id of its file

CANDIDATES = 20  # from each search of the index
FOLLOWED = 2  # of the best passages, whose names are searched for in turn
# A passage scores up to about 1 for the question's words, and these on top.
HEADING_ASKED = 0.4
HEADING_MENTIONED = 0.4
SUBJECT_MENTIONED = 0.25
NAME_SHARED = 0.1
ALREADY_FOUND = 0.35  # what a word still counts for once a chosen passage holds it
RARE = 3  # a name in more candidates than this links nothing
MIN_HEADING_SHARE = 0.5
ROOT = 6  # letters that are compared, so that "Brazilian" leads to "Brazil"
OPENING = 60  # characters, in which a passage names its subject
BM25_K, BM25_B = 1.2, 0.5

_NAME = re.compile(
    r"[A-Z][\w-]+(?: (?:of )?[A-Z][\w-]+)+"  # several words with capitals
    r"|(?<=[\w,] )[A-Z][\w-]{2,}|\b[A-Z]{2,}\b"  # one inside a sentence, or an abbreviation
    r"|(?<=[《“「])[^》”」\n]{2,20}"
)
_ASIDE = re.compile(r"[(（][^)）]*[)）]|^[\d.\s]+\s")  # in a heading: a remark in brackets, or its number


@dataclass(frozen=True, eq=False)
class _Candidate:
    hit: Hit
    counts: Counter[str]
    heading: frozenset[str]
    names: frozenset[str]
    roots: frozenset[str]


def stems(text: str) -> list[str]:
    return [next(iter(keywords(word)), word) for word in words(text)]


async def find_passages(store: Files, files: Sequence[int], query: str, limit: int) -> list[Hit]:
    query = query[:MAX_TEXT]
    hits = await store.search(files, query, CANDIDATES)
    for _, passage in await in_thread(_choose, query, hits, FOLLOWED):
        # Chinese has no capitals to mark a name, so all of its words are searched for.
        leads = passage.text if has_chinese(passage.text) else " ".join(_NAME.findall(passage.text))
        hits += await store.search(files, leads, CANDIDATES // 2)
    return await in_thread(_choose, query, list(dict.fromkeys(hits)), limit)


def _choose(query: str, hits: Sequence[Hit], limit: int) -> list[Hit]:
    """Take the best passage, and then each time the one that adds most to those already taken."""
    candidates = [_candidate(hit) for hit in hits]
    if not candidates:
        return []
    holding = Counter(term for each in candidates for term in {*each.counts, *each.names})
    weights = {term: math.log(1 + len(candidates) / (holding[term] or 1)) for term in stems(query)}
    total = sum(weights.values()) or 1
    weights = {term: weight / total for term, weight in weights.items()}
    usual_length = sum(each.counts.total() for each in candidates) / len(candidates) or 1
    chosen: list[_Candidate] = []

    def score(each: _Candidate) -> float:
        is_asked = bool(each.heading) and each.heading <= weights.keys()
        links = (_link(earlier, each, weights, holding) / rank for rank, earlier in enumerate(chosen[:FOLLOWED], 1))
        return _bm25(each, weights, usual_length) + max([HEADING_ASKED * is_asked, *links])

    while candidates and len(chosen) < limit:
        best = max(candidates, key=score)
        if chosen and not score(best):
            break
        candidates.remove(best)
        chosen.append(best)
        weights.update({term: weights[term] * ALREADY_FOUND for term in weights if term in best.counts})
    return [each.hit for each in chosen]


def _candidate(hit: Hit) -> _Candidate:
    passage = hit[1]
    found = stems(passage.text)
    heading = stems(_ASIDE.sub(" ", passage.heading))
    names = frozenset(_NAME.findall(passage.text))
    roots = frozenset(term[:ROOT] for term in found)
    return _Candidate(hit, Counter([*found, *heading]), frozenset(heading), names, roots)


def _bm25(candidate: _Candidate, weights: dict[str, float], usual_length: float) -> float:
    damping = BM25_K * (1 - BM25_B + BM25_B * candidate.counts.total() / usual_length)
    counts = candidate.counts
    return sum(weight * counts[term] * (BM25_K + 1) / (counts[term] + damping) for term, weight in weights.items())


def _link(source: _Candidate, target: _Candidate, asked: Collection[str], holding: Counter[str]) -> float:
    """Return how strongly one passage leads to another: by naming its heading or its subject, or by a shared name."""
    if target.heading and target.heading == source.heading:
        return 0
    mentioned = {term for term in target.heading if term[:ROOT] in source.roots}
    share = len(mentioned) / len(target.heading) if mentioned.difference(asked) else 0
    by_heading = HEADING_MENTIONED * share if share >= MIN_HEADING_SHARE else 0

    passage = target.hit[1]
    opening = passage.text.removeprefix(f"# {passage.heading}")[:OPENING]
    shared = source.names & target.names
    rare = [name for name in shared if holding[name] <= RARE]
    if any(name in opening for name in rare) or any(f"({name})" in opening for name in shared):  # an abbreviation
        return max(by_heading, SUBJECT_MENTIONED)
    return max(by_heading, NAME_SHARED if rare else 0)


def coverage(question: str, text: str) -> float:
    """Return the share of a question's key words that a text holds. Chinese is counted by the character."""
    found = set(stems(text))
    asked, held = set[str](), set[str]()
    for term in stems(question[:MAX_TEXT]):
        units = set(term) if has_chinese(term) else {term}
        asked |= units
        if term in found:
            held |= units
    return len(held) / len(asked) if asked else 0
