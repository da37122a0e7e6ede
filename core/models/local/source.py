"""Parses LOCAL_MODEL: a folder, a GGUF file, a hub repository, or `owner/repo:QUANT`."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from core.models.backend import ModelError

HUB_NAME = re.compile(r"(?P<repo>\w[\w.-]*(/[\w.-]+)?)(:(?P<quantization>[\w.-]+))?")


@dataclass(frozen=True)
class HubModel:
    repo: str
    quantization: str | None = None  # None means the repository's safetensors weights


def parse_source(name: str) -> Path | HubModel:
    """Return the local path or the hub model that `name` stands for. Raises ModelError if it is neither."""
    # Unlike Path's methods, these do not raise on an unknown user or a name that is too long.
    path = os.path.expanduser(name)  # noqa: PTH111
    if os.path.isdir(path):  # noqa: PTH112
        if not os.path.isfile(Path(path, "config.json")):  # noqa: PTH113
            raise ModelError("local_missing", f"{name}: the folder has no config.json")
        return Path(path).absolute()
    if name.lower().endswith(".gguf"):
        if not os.path.isfile(path):  # noqa: PTH113
            raise ModelError("local_missing", f"{name}: no such file")
        return Path(path).absolute()
    match = HUB_NAME.fullmatch(name)
    if match is None:
        raise ModelError("local_missing", f"{name}: not a folder, a .gguf file or a hub name")
    return HubModel(match["repo"], match["quantization"])
