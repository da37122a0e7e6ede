"""Embedding a request and a chat's lessons. Each gets a threshold: the cosine from which a text is close to it."""

from collections.abc import Sequence
from dataclasses import replace
from math import hypot
from operator import mul
from statistics import pstdev

from core.domain.ports import Lessons
from core.domain.records import Embedding, LessonGroup
from core.memory.lesson_ranking import MAX_VECTORS
from core.models.speech_and_embeddings import SpeechAndEmbeddings

BATCH_SIZE = 10  # some endpoints take no more
MAX_BATCHES = 10
MAX_EMBEDDED = 1000  # characters
# Unrelated texts have a cosine of 0.1 in one model and 0.8 in another. These neutral texts show which it is.
NEUTRAL = (
    "Please help me with this.",
    "Can you tell me more about that?",
    "Always do it the usual way.",
    "What is the best way to get this done?",
    "The old bridge was rebuilt last spring.",
    "请帮我处理一下这件事。",
    "这个应该怎么办？",
    "以后都按平时的规矩来。",
    "那座旧桥去年春天重修了。",
)
MARGIN, MARGIN_EXPONENT = 0.37, 1.5  # fitted with benchmarks/recall.py


async def embed_request(
    text: str, chat: str, lessons: Lessons, extras: SpeechAndEmbeddings, among: LessonGroup = "recalled"
) -> Embedding | None:
    """Return the request's embedding, or None if the chat has no lessons to choose among.

    Lessons that lack a vector get one here, so the embedding model can be set or changed at any time.
    """
    if not await lessons.has_any(chat, among):
        return None
    request, *neutral = await extras.embed([text[:MAX_EMBEDDED], *NEUTRAL])
    for _ in range(MAX_BATCHES):
        missing = await lessons.without_vector(chat, extras.embedding_model, MAX_VECTORS, BATCH_SIZE)
        if not missing:
            break
        embedded = await extras.embed([lesson[:MAX_EMBEDDED] for lesson in missing.values()])
        calibrated = [_with_threshold(embedding, neutral) for embedding in embedded]
        await lessons.set_vectors(dict(zip(missing, calibrated, strict=True)))
    return _with_threshold(request, neutral)


def _with_threshold(embedding: Embedding, neutral: Sequence[Embedding]) -> Embedding:
    """Set the threshold above the nearest neutral text, by a margin that shrinks as that cosine nears 1."""
    cosines = [_cosine(embedding.vector, other.vector) for other in neutral]
    nearest = min(max(cosines), 1)
    margin = max(MARGIN * (1 - nearest) ** MARGIN_EXPONENT, pstdev(cosines), 0.01)
    return replace(embedding, close=nearest + margin)


def _cosine(one: Sequence[float], other: Sequence[float]) -> float:
    return float(sum(map(mul, one, other))) / (hypot(*one) * hypot(*other) or 1)
