"""Which lessons are recalled for a request, and in what order: by shared key words, and by embeddings."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass
from math import hypot, log

from core.domain.events import Lesson
from core.domain.ports import Lessons
from core.domain.records import Embedding, LessonGroup, LessonTerm
from core.memory.lesson_index import pack_vector
from core.text.keywords import keywords

# These bound the cost of a look-up, however many lessons a chat has.
MAX_INDEX_ENTRIES = 2000  # for all key words together
MAX_CANDIDATES = 20
MAX_VECTORS = 1000  # the latest lessons
# A longer text shares more words by chance, so it needs a higher score, up to that of one full-weight word.
MIN_THRESHOLD, THRESHOLD_PER_LENGTH, MAX_THRESHOLD = 0.42, 0.27, 1.0
LARGE_SHARE = 0.6


@dataclass(frozen=True)
class LessonMatch:
    lesson: Lesson
    score: float  # each shared word adds the product of its weights in the two texts
    rank: float  # the score, with less for words that many of the chat's lessons have
    relevant: bool


async def recall_lessons(
    table: Lessons, chat: str, text: str, limit: int, embedding: Embedding | None = None, *, facts: bool = False
) -> list[Lesson]:
    """Return the active lessons that fit the text: the closest by embedding, then key word matches, then the rest.

    They are reflections and corrections or, with `facts`, standing facts.
    """
    among: LessonGroup = "facts" if facts else "recalled"
    matches = [match for match in await keyword_matches(table, chat, text, among) if match.relevant]
    # Behind a strong match, a weak one is more likely chance than a second subject.
    cutoff = min(matches[0].score / 2, MAX_THRESHOLD) if matches else 0
    by_words = [match.lesson for match in matches if match.score >= cutoff]
    close = await _close_lessons(table, chat, embedding, limit, among) if embedding else []
    unique = {lesson.id: lesson for lesson in [*close[:1], *by_words, *close]}
    return list(unique.values())[:limit]


async def keyword_matches(table: Lessons, chat: str, text: str, among: LessonGroup) -> list[LessonMatch]:
    """Return the lessons that share most key words with the text, best first."""
    wanted = keywords(text)
    postings = await table.postings(chat, list(wanted), MAX_INDEX_ENTRIES // max(len(wanted), 20))
    if not postings:
        return []
    rarity = {term: 1 / (1 + log(len(weights)) / 2) for term, weights in postings.items()}
    estimates: dict[int, float] = defaultdict(float)
    for term, weights in postings.items():
        for lesson, weight in weights.items():
            estimates[lesson] += wanted[term] * weight * rarity[term]
    likely = sorted(estimates, key=lambda lesson: (estimates[lesson], lesson), reverse=True)
    candidates = await table.with_terms(likely, list(postings), MAX_CANDIDATES, among)
    matches = [_score(lesson, terms, wanted, rarity) for lesson, terms in candidates]
    return sorted(matches, key=_sort_key, reverse=True)


def _score(lesson: Lesson, terms: list[LessonTerm], wanted: dict[str, float], rarity: dict[str, float]) -> LessonMatch:
    shared: dict[str, float] = {}
    for entry in terms:
        shared[entry.term] = max(shared.get(entry.term, 0), wanted[entry.term] * entry.weight)
    score = sum(shared.values())
    rank = sum(shared[term] * rarity[term] for term in shared)
    threshold = min(max(MIN_THRESHOLD, THRESHOLD_PER_LENGTH * hypot(*wanted.values())), MAX_THRESHOLD)
    # Everyday words score little, but they do count when the two texts are much the same.
    share_of_lesson = max(sum(entry.share for entry in terms if entry.own == own) for own in (True, False))
    share_of_text = sum(wanted[term] for term in shared) / sum(wanted.values())
    much_the_same = share_of_lesson >= LARGE_SHARE and (share_of_text >= LARGE_SHARE or len(shared) > 2)
    return LessonMatch(lesson, score, rank, relevant=score >= threshold or much_the_same)


def _sort_key(match: LessonMatch) -> tuple[float, int, float, int]:
    """Of equal matches, the lesson with the better record wins, and then the newer."""
    lesson = match.lesson
    return round(match.rank, 2), lesson.proven + lesson.helped - lesson.harmed, lesson.created, lesson.id


async def _close_lessons(
    table: Lessons, chat: str, embedding: Embedding, limit: int, among: LessonGroup
) -> list[Lesson]:
    wanted = pack_vector(embedding.vector)
    stored = await table.vectors(chat, embedding.model, len(wanted), MAX_VECTORS, among)
    if not stored:
        return []
    lessons, thresholds, vectors = zip(*stored, strict=True)
    cosines = await asyncio.to_thread(_cosines, wanted, b"".join(vectors))
    ranked = sorted(zip(cosines, thresholds, lessons, strict=True), key=lambda entry: -entry[0])
    close = [lesson for cosine, threshold, lesson in ranked if cosine >= max(embedding.close, threshold)]
    return await table.get_many(close[:limit])


def _cosines(wanted: bytes, vectors: bytes) -> list[float]:
    import numpy

    query = numpy.frombuffer(wanted, "<f2")
    matrix = numpy.frombuffer(vectors, "<f2").reshape(-1, len(query))
    return list(numpy.einsum("ij,j", matrix, query, dtype="f4").tolist())
