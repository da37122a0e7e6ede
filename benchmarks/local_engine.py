"""Time four requests on the local model in this release and in another, from the command's start to its answer.

    python benchmarks/local_engine.py OTHER [--model NAME] [--only KIND]

OTHER is the other release's `thrice` executable, or a Python that has it installed. Each request is a new process with
an empty data folder. This release runs each twice, and the second time counts: the first may download and convert the
model, and saves the prompt's fixed prefix, which holds nothing of the request. Run it on an idle machine.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
SAMPLE_SECONDS = 0.2
ENDPOINT_SETTINGS = ("OPENAI_BASE_URL", "OPENAI_API_KEY", "TAOTOKEN_BASE_URL", "TAOTOKEN_API_KEY")
PARAGRAPHS = (
    "The town library reopened on Monday after a long winter of repairs. Workers replaced the roof, painted the "
    "reading room and moved the children's books to the ground floor, where parents with prams can reach them.",
    "The head librarian thanked the volunteers who had packed and unpacked every shelf. She said that the collection "
    "had come through unharmed, apart from a box of old maps that was left too near a leaking pipe.",
    "Opening hours will be longer than before. The building now stays open late on weekdays, and a reading group "
    "for people who are learning the language will meet in the garden room on Saturday mornings.",
    "Not everyone is pleased. Some regular visitors miss the heavy oak tables, which were sold to help pay for the "
    "work, and they find the new lamps too bright for an afternoon with a newspaper.",
    "The council has promised to listen. A box for suggestions stands by the door, and the first of them, a request "
    "for more hooks for wet coats, was granted before the end of the opening day.",
    "A local baker has taken over the small kitchen beside the entrance. She sells tea, soup and bread, and asks "
    "only that customers keep their cups well away from the shelves of rare books.",
    "Teachers from the nearby school have already booked visits for the spring. Each class will be shown how to find "
    "a book, how to borrow it, and how to ask for one that is held in another town.",
    "The next project is the cellar, where the town's records are kept. They will be cleaned, sorted and "
    "photographed, so that families can look up their history without handling the fragile pages.",
    "Money for that work has yet to be found. The friends of the library plan a summer fair, with a sale of "
    "withdrawn books, a quiz for families and a concert by the brass band on the lawn.",
    "For now, the staff are glad to be home. They spent the winter lending books from a van in the market square, "
    "and say that they will miss the company of the traders but not the cold.",
)
ARTICLE = "\n\n".join(PARAGRAPHS)
SALES = Path(__file__).absolute().parents[1] / "examples" / "sales.csv"
REQUESTS = {
    "greeting": ["Good morning!"],
    "sum": ["A hall has 38 rows of 24 seats. How many seats does it have?"],
    "article": ["--mode", "direct", f"{ARTICLE}\n\nIn one short sentence: on which day did the library reopen?"],
    "report": ["--file", str(SALES), "Analyse this sales data and write a weekly report"],
}


@dataclass(frozen=True)
class Measurement:
    seconds: float
    peak_bytes: int
    run: dict  # as `thrice ask --json` prints it

    def __str__(self) -> str:
        cost = f"{self.run['tokens']} tokens  {self.run['model_calls']} calls"
        return f"{self.seconds:6.1f} s  {self.peak_bytes / 1e9:.2f} GB  {cost}"


def command_for(executable: str) -> list[str]:
    path = str(Path(executable).absolute())
    if Path(path).name.startswith("python"):
        return [path, "-m", "bot"]
    return [path]


def tree_memory(root: psutil.Process) -> int:
    """Return the resident memory of a process and all its descendants, mapped model files included."""
    total = 0
    with suppress(psutil.NoSuchProcess):
        for process in [root, *root.children(recursive=True)]:
            total += process.memory_info().rss
    return total


def measure(command: list[str], model: str, arguments: list[str]) -> Measurement:
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as output:
        environment = {name: value for name, value in os.environ.items() if name not in ENDPOINT_SETTINGS}
        environment |= {"DATA_DIR": scratch, "LOCAL_MODEL": model, "TEMPERATURE": "0"}
        started = time.perf_counter()
        # The scratch folder has no .env file, and no checkout that `python -m bot` would find first.
        process = psutil.Popen([*command, "ask", "--json", *arguments], cwd=scratch, env=environment, stdout=output)
        peak = 0
        while process.poll() is None:
            peak = max(peak, tree_memory(process))
            time.sleep(SAMPLE_SECONDS)
        seconds = time.perf_counter() - started
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        output.seek(0)
        return Measurement(seconds, peak, json.load(output))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("other")
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--only", choices=REQUESTS)
    options = parser.parse_args()

    this, other = command_for(sys.executable), command_for(options.other)
    totals = {"first": 0.0, "this": 0.0, "other": 0.0}
    for kind in [options.only] if options.only else REQUESTS:
        for name, command in (("first", this), ("this", this), ("other", other)):
            result = measure(command, options.model, REQUESTS[kind])
            totals[name] += result.seconds
            print(f"{kind:8}  {name:5}  {result}  {result.run['answer'][:60]!r}", flush=True)
    print(f"In all, this release is {totals['other'] / totals['this']:.1f} times as fast.")


if __name__ == "__main__":
    main()
