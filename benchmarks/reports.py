"""Ask the local model for a weekly report on each file, and print the report with its cost. Run it on an idle machine.

    python -m benchmarks.reports FILE… [--model NAME]

Each file gets a new process. The request is in Chinese if the file's name holds Chinese or ends in "_zh".
"""

import argparse
import sys
from pathlib import Path

from benchmarks.local_engine import MODEL, command_for, measure
from core.text.language import has_chinese

ENGLISH = "Analyse this sales data and write a weekly report"
CHINESE = "帮我分析这份销售数据并生成周报"

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--model", default=MODEL)
    options = parser.parse_args()
    for file in options.files:
        request = CHINESE if has_chinese(file.name) or file.stem.endswith("_zh") else ENGLISH
        result = measure(command_for(sys.executable), options.model, ["--file", str(file.absolute()), request])
        print(
            f"=== {file.name}  {result}  unverified: {result.run['unverified']}\n{result.run['answer']}\n", flush=True
        )
