"""Print the installed version of each package in peers.txt."""

import re
from importlib.metadata import version
from pathlib import Path

pins = (Path(__file__).parent.parent / "peers.txt").read_text(encoding="utf-8")
for name in re.findall(r"^[\w-]+", pins, re.MULTILINE):
    print(f"version of {name}\t{version(name)}")
