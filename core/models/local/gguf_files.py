"""Finds a model's GGUF files, of which a large model has several, and reads its dimensions from the header."""

import os
import re
import struct
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from core.models.backend import ModelError

PART_SUFFIX = re.compile(r"-\d{5}-of-(?P<count>\d{5})\.gguf$")
# GGUF's value types, by their number in the file.
NUMBER_FORMATS = {0: "B", 1: "b", 2: "H", 3: "h", 4: "I", 5: "i", 6: "f", 7: "?", 10: "Q", 11: "q", 12: "d"}
STRING, ARRAY = 8, 9
MAX_LENGTH = 2**24  # of a string or an array; a larger one means that the file is damaged
Q8_0_FILE_TYPE = 7


def all_parts(name: str) -> list[str]:
    """Return the names of every part of the model that `name` belongs to, in order."""
    match = PART_SUFFIX.search(name)
    if match is None:
        return [name]
    stem = name[: match.start()]
    count = int(match["count"])
    return [f"{stem}-{number:05}-of-{count:05}.gguf" for number in range(1, count + 1)] or [name]


def files_of_quantization(names: Iterable[str], quantization: str) -> list[str]:
    """Return the parts of the model whose name ends in `quantization`, or nothing if there is none."""
    wanted = re.compile(rf"(^|[-._/]){re.escape(quantization)}\.gguf$", re.IGNORECASE)
    models = [name for name in names if "mmproj" not in name.lower()]  # that file is an image encoder
    matches = [name for name in models if wanted.search(PART_SUFFIX.sub(".gguf", name))]
    if not matches:
        return []
    # The shortest name is the plain variant: "model-Q4_0" rather than "model-imatrix-Q4_0".
    return all_parts(min(sorted(matches), key=len))


@dataclass(frozen=True)
class GgufModel:
    path: Path  # of the first part
    size: int  # bytes, of all parts
    window: int | None  # the number of tokens that it was trained for
    kv_values_per_token: int  # the size of the attention (KV) cache; 0 if the header does not tell
    head_size: int
    is_q8_0: bool


def read_gguf(path: Path) -> GgufModel:
    """Read the header, or raise ModelError. The gguf package's reader takes seconds, as it parses the vocabulary."""
    parts = [path.with_name(name) for name in all_parts(path.name)]
    for part in parts:
        if not part.is_file():
            raise ModelError("local_missing", f"{part}: no such file")
    try:
        with parts[0].open("rb") as file:
            metadata = _read_metadata(file)
        architecture = metadata["general.architecture"]
    except (ValueError, KeyError, struct.error, RecursionError):
        raise ModelError("local_damaged", f"{parts[0]}: no valid GGUF header") from None

    def number(key: str) -> int:
        value = metadata.get(f"{architecture}.{key}")
        return value if isinstance(value, int) else 0

    heads = number("attention.head_count")
    head_size = number("attention.key_length")
    if heads and not head_size:
        head_size = number("embedding_length") // heads
    kv_heads = heads
    if f"{architecture}.attention.head_count_kv" in metadata:
        kv_heads = number("attention.head_count_kv")
    return GgufModel(
        path=parts[0],
        size=sum(part.stat().st_size for part in parts),
        window=number("context_length") or None,
        kv_values_per_token=2 * number("block_count") * kv_heads * head_size,
        head_size=head_size,
        is_q8_0=metadata.get("general.file_type") == Q8_0_FILE_TYPE,
    )


def _read_metadata(file: BinaryIO) -> dict[str, Any]:
    """Return the header's strings and numbers. Arrays are skipped, and have the value None."""
    magic, _version, _tensor_count, entry_count = struct.unpack("<4sIQQ", file.read(24))
    if magic != b"GGUF":
        raise ValueError("not a GGUF file")
    metadata = {}
    for _ in range(min(entry_count, MAX_LENGTH)):
        key = _read_value(file, STRING)
        metadata[key] = _read_value(file, _read_number(file, "I"))
    return metadata


def _read_value(file: BinaryIO, value_type: int) -> Any:
    if value_type == STRING:
        return file.read(_read_length(file)).decode(errors="replace")
    if value_type != ARRAY:
        return _read_number(file, NUMBER_FORMATS[value_type])
    item_type = _read_number(file, "I")
    count = _read_length(file)
    if item_type in NUMBER_FORMATS:
        file.seek(count * struct.calcsize("<" + NUMBER_FORMATS[item_type]), os.SEEK_CUR)
    else:
        for _ in range(count):
            _read_value(file, item_type)
    return None


def _read_length(file: BinaryIO) -> int:
    length: int = _read_number(file, "Q")
    if length > MAX_LENGTH:
        raise ValueError("impossible length")
    return length


def _read_number(file: BinaryIO, code: str) -> Any:
    layout = "<" + code
    return struct.unpack(layout, file.read(struct.calcsize(layout)))[0]
