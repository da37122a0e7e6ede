"""Measure the recall of lessons: python -m benchmarks.recall [--misses] [--unrelated FILE] FILE...

A JSON line holds a `lesson`, the request it was `about`, a `query` that shares a key word with them and perhaps a
`paraphrase` that shares none; or it holds one `unrelated` request. Lines of --unrelated hold a `text`. With
MODEL_EMBEDDING set, lessons are recalled by meaning too. The sets in benchmarks/data are model-written and
model-labelled. Tune on recall_tune.jsonl only: reading the misses of recall_held_out.jsonl would spoil it.
"""

import argparse
import asyncio
import json
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.app import build_models
from bot.settings import load_settings
from core.domain.records import NewLesson
from core.memory.embeddings import embed_request
from core.memory.lesson_merging import add_lesson
from core.memory.lesson_ranking import recall_lessons
from core.models.speech_and_embeddings import SpeechAndEmbeddings
from core.runtime.recall import LESSONS
from core.text.words import WORD
from storage.store import open_store


def read(paths):
    return [json.loads(line) for path in paths for line in path.read_text(encoding="utf-8").splitlines()]


async def measure(lessons, rows, extras):
    """Yields the kind of each query, its text, whether it counts (as found, or as a false recall) and what came."""

    async def ask(chat, text):
        meaning = await embed_request(text, chat, lessons, extras) if extras.embedding_model else None
        return [lesson.text for lesson in await recall_lessons(lessons, chat, text, LESSONS, meaning)]

    taught = [row for row in rows if "lesson" in row]
    for number, row in enumerate(taught):
        for chat in ("all", str(number)):
            await add_lesson(lessons, NewLesson(chat, "1", "reflection", row["lesson"], row.get("about", "")))
    for number, row in enumerate(rows):
        alone = taught.index(row) if row in taught else number % len(taught)
        for kind in (kind for kind in ("query", "paraphrase", "unrelated", "text") if kind in row):
            for chat, among in (("all", f"{len(taught)} lessons"), (str(alone), "1 lesson")):
                found = await ask(chat, row[kind])
                yield f"{kind}, {among}", row[kind], row["lesson"] in found if row in taught else bool(found), found


async def main(arguments):
    settings = load_settings()
    models = build_models(settings) if settings.model_embedding else None
    extras = models.extras if models else SpeechAndEmbeddings()
    counts = defaultdict(lambda: {"en": [], "zh": []})
    with TemporaryDirectory() as folder:
        async with open_store(Path(folder)) as store:
            rows = read(arguments.files + arguments.unrelated)
            async for kind, text, counted, found in measure(store.lessons, rows, extras):
                counts[kind]["zh" if any(chinese for chinese, _ in WORD.findall(text)) else "en"].append(counted)
                if arguments.misses and counted != kind.startswith(("query", "paraphrase")):
                    print(f"{kind}: {text[:100]!r} -> {found}")
    if models:
        await models.close()
    for kind, languages in counts.items():
        both = languages["en"] + languages["zh"]
        parts = ", ".join(f"{language} {sum(each)}/{len(each)}" for language, each in languages.items())
        print(f"{kind:26} recalled {sum(both)}/{len(both)} = {sum(both) / len(both):.1%} ({parts})")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--unrelated", action="append", default=[], type=Path)
    parser.add_argument("--misses", action="store_true")
    asyncio.run(main(parser.parse_args()))
