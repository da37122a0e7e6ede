"""Questions over documents: Thrice with the paragraphs as stored documents, against the bare model with them pasted in.

python -m benchmarks.hotpotqa FILE [--rows 0:20] [--arm documents|pasted|retrieval] [--mode auto]

FILE holds JSON lines with "question", "answer" and "context". The first 20 rows are for measuring, and prompts may be
tuned on the others. `--arm retrieval` calls no model: it counts the rows whose "supporting_titles" are all among the
passages that a small model would be given.
"""

import argparse
import asyncio
import json
import time
from pathlib import Path

from benchmarks.harness import open_bench
from bot.app import open_data
from bot.settings import load_settings
from core.domain.messages import Message, Prompt
from core.domain.records import FileOwner
from core.files.documents.retrieval import find_passages
from core.files.upload import store_upload
from core.paradigms.document_question import MAX_PASSAGES
from core.review.scoring import is_correct

MAX_TOKENS = 80


def articles(row):
    return "\n\n".join(f"# {title}\n\n{paragraph}" for title, paragraph in row["context"])


async def documents(bench, row, mode):
    chat = f"hotpotqa-{time.time()}"
    await store_upload(bench.store.files, FileOwner(chat, 0, chat), "articles.md", articles(row).encode())
    run = await bench.run(row["question"], mode, chat)
    return run.finished.answer, run.tokens


async def pasted(bench, row, mode):
    text = f"{articles(row)}\n\nAnswer from the articles above, in one sentence.\n\nQuestion: {row['question']}"
    exchange = await bench.models.exchange("executor", Prompt((Message("user", text),), max_tokens=MAX_TOKENS), None)
    return exchange.reply.text, exchange.reply.input_tokens + exchange.reply.output_tokens


async def retrieval(rows):
    complete = 0
    async with open_data(load_settings()) as store:
        for row in rows:
            chat = f"hotpotqa-{time.time()}"
            file = await store_upload(store.files, FileOwner(chat, 0, chat), "articles.md", articles(row).encode())
            hits = await find_passages(store.files, [file.id], row["question"], MAX_PASSAGES)
            found = [passage.heading for _, passage in hits]
            missed = set(row["supporting_titles"]) - set(found)
            complete += not missed
            print(found, *(["MISSED", missed] if missed else []), flush=True)
    print(f"retrieval: {complete}/{len(rows)} with every supporting title")


async def main(rows, arms, mode):
    async with open_bench() as bench:
        await bench.engine.ready()
        for arm in arms:
            right = tokens = 0
            began = time.monotonic()
            for row in rows:
                answer, used = await arm(bench, row, mode)
                is_right = is_correct(row["question"], answer, row["answer"])
                right += is_right
                tokens += used
                print(arm.__name__, "right" if is_right else "WRONG", repr(row["answer"]), repr(answer), flush=True)
            print(f"{arm.__name__}: {right}/{len(rows)} right, {tokens} tokens, {time.monotonic() - began:.0f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--rows", default="0:20", type=lambda text: slice(*map(int, text.split(":"))))
    parser.add_argument("--arm", choices=["documents", "pasted", "retrieval"])
    parser.add_argument("--mode", default="auto")
    options = parser.parse_args()
    chosen = [json.loads(line) for line in options.file.read_text("utf-8").splitlines()[options.rows]]
    arms = [arm for arm in (documents, pasted) if options.arm in (None, arm.__name__)]
    asyncio.run(retrieval(chosen) if options.arm == "retrieval" else main(chosen, arms, options.mode))
