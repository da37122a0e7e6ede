"""Finds the GGUF files of one model among file names. A large model is split into numbered parts."""

import re
from collections.abc import Iterable

PART_SUFFIX = re.compile(r"-\d{5}-of-(?P<count>\d{5})\.gguf$")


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
    matches = []
    for name in names:
        is_image_encoder = "mmproj" in name.lower()
        if wanted.search(PART_SUFFIX.sub(".gguf", name)) and not is_image_encoder:
            matches.append(name)
    if not matches:
        return []
    # The shortest name is the plain variant: "model-Q4_0" rather than "model-imatrix-Q4_0".
    return all_parts(min(sorted(matches), key=len))
