"""The vectors of a request and of a chat's lessons, each with the cosine from which another text is close to it."""

from collections.abc import Sequence
from dataclasses import replace
from math import hypot
from operator import mul
from statistics import pstdev

from core.domain.ports import Lessons
from core.domain.records import Embedding
from core.models.speech_and_embeddings import SpeechAndEmbeddings

AT_ONCE = 10  # some endpoints take no more
BATCHES = 10
MAX_EMBEDDED = 1000  # characters
# Unrelated texts have a cosine of 0.1 in one model and 0.8 in another. Texts about nothing much show which it is.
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
LEAD, CROWDING = 0.37, 1.5  # fitted with benchmarks/recall.py


async def embed_request(text: str, chat: str, lessons: Lessons, extras: SpeechAndEmbeddings) -> Embedding | None:
    """Lessons get their vectors when they are first needed, so the model can be set or changed at any time."""
    if not await lessons.recent(chat, 1):
        return None
    wanted, *neutral = await extras.embed([text[:MAX_EMBEDDED], *NEUTRAL])
    for _ in range(BATCHES):
        if not (bare := await lessons.without_vector(chat, extras.embedding_model, AT_ONCE)):
            break
        meanings = await extras.embed([lesson[:MAX_EMBEDDED] for lesson in bare.values()])
        await lessons.set_vectors({n: _gauged(meaning, neutral) for n, meaning in zip(bare, meanings, strict=True)})
    return _gauged(wanted, neutral)


def _gauged(meaning: Embedding, neutral: Sequence[Embedding]) -> Embedding:
    """Close is well ahead of the nearest neutral text, for the room left above it and for how much they scatter."""
    cosines = [_cosine(meaning.vector, other.vector) for other in neutral]
    nearest = min(max(cosines), 1)
    return replace(meaning, close=nearest + max(LEAD * (1 - nearest) ** CROWDING, pstdev(cosines), 0.01))


def _cosine(one: Sequence[float], other: Sequence[float]) -> float:
    return float(sum(map(mul, one, other))) / (hypot(*one) * hypot(*other) or 1)
