"""Questions over documents: `direct` with the paragraphs in its prompt, against `react`, which must search for them.

python -m benchmarks.hotpotqa FILE [ROWS], where FILE holds JSON lines with "question", "answer" and "context".
"""

import asyncio
import json
import sys
from pathlib import Path

from benchmarks.harness import open_bench
from core.domain.records import FileOwner
from core.files.upload import store_upload
from core.review.scoring import Score


async def main(rows):
    scores = {name: Score() for name in ("direct, no documents", "react", "direct")}
    async with open_bench() as bench:
        names = {}
        for row in rows:
            text = "\n\n".join(f"# {title}\n\n{paragraph}" for title, paragraph in row["context"])
            file = await store_upload(
                bench.store.files, FileOwner(row["id"], 0, row["id"]), "articles.md", text.encode()
            )
            names[row["id"]] = (file.name,)
        for name, score in scores.items():
            for row in rows:
                files = names[row["id"]] if name == "direct" else ()
                run = await bench.run(row["question"], name.partition(",")[0], row["id"], files=files)
                right = score.add(run, row["answer"])
                print(name, right, run.tool_calls, repr(row["answer"]), repr(run.finished.answer[:200]), flush=True)
    print(*(f"{name}: {score}" for name, score in scores.items()), sep="\n")


if __name__ == "__main__":
    lines = Path(sys.argv[1]).read_text("utf-8").splitlines()[: int(sys.argv[2]) if sys.argv[2:] else 20]
    asyncio.run(main([json.loads(line) for line in lines]))
