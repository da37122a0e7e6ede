"""Writing functions: `direct` against `reflect`, scored in the sandbox by tests that neither mode sees.

python -m benchmarks.humaneval FILE [ROWS], where FILE holds JSON lines with "prompt", "entry_point" and "test".
"""

import asyncio
import json
import sys
from collections import Counter
from pathlib import Path

from benchmarks.harness import open_bench
from core.checks.code import program
from core.domain.events import Judged
from core.tools.builtin.python import python
from core.tools.invoke import invoke

REQUEST = "Complete this Python function. Reply with only the code.\n\n```python\n{}\n```"


async def main(rows):
    async with open_bench() as bench:
        for mode in ("direct", "reflect"):
            totals = Counter()
            for row in rows:
                request = REQUEST.format(row["prompt"].strip())
                run = await bench.run(request, mode, "benchmark")
                code = f"{program(request, run.finished.answer)}\n{row['test']}\ncheck({row['entry_point']})"
                result = await invoke(python, {"code": code}, 60)
                totals.update(correct=result.outcome == "ok", total=1, model_calls=run.model_calls, seconds=run.seconds)
                verdicts = ["tests" if verdict.faults else verdict.score for verdict in run.all(Judged)]
                print(mode, row["task_id"], result.outcome, verdicts, repr(result.output[-120:]), flush=True)
            print(mode, dict(totals), flush=True)


if __name__ == "__main__":
    lines = Path(sys.argv[1]).read_text("utf-8").splitlines()[: int(sys.argv[2]) if sys.argv[2:] else 20]
    asyncio.run(main([json.loads(line) for line in lines]))
