"""Where converted models are kept, and under which names."""

import hashlib
import re
from pathlib import Path

from platformdirs import user_cache_path

CONVERTER_VERSION = 1  # raise it when the converter's output changes, so that models are converted again
# The first row whose limit is above the model's number of parameters applies.
QUANTIZATION_BY_SIZE = ((2.5e9, "Q8_0"), (float("inf"), "Q4_0"))
SOURCE_SUFFIXES = (".safetensors", ".json", ".jinja", ".txt")


def cache_folder() -> Path:
    return user_cache_path("thrice").absolute() / "models"


def prefix_folder() -> Path:
    return user_cache_path("thrice").absolute() / "prefixes"


def converted_path(origin: str, folder: Path) -> Path:
    """Return the path for the GGUF made from `folder`. It changes when any of the model's files does.

    `origin` is the hub name or the folder's path. Conversions of one origin share a cache subfolder.
    """
    fingerprint: list[object] = [CONVERTER_VERSION, QUANTIZATION_BY_SIZE]
    for file in sorted(folder.iterdir()):
        if file.suffix in SOURCE_SUFFIXES:
            status = file.stat()
            fingerprint.append((file.name, status.st_size, status.st_mtime_ns))
    return cache_folder() / entry_name(origin) / f"{_digest(fingerprint)}.gguf"


def entry_name(origin: str) -> str:
    """Return a readable file name that is unique to `origin`."""
    label = re.sub(r"[^\w.-]", "_", Path(origin).name)[:60]
    return f"{label}-{_digest(origin)}"


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:12]
