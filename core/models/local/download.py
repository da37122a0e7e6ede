"""Getting a model's files: from a folder, from the cache, or once from the hub with a progress bar."""

import json
from contextlib import suppress
from pathlib import Path

WANTED = ["*.json", "*.safetensors", "*.txt", "*.jinja", "tokenizer.model"]
UNWANTED = ["*/*"]  # subfolders hold the same weights in other formats


def fetch(name: str) -> Path:
    """Raise OSError if the model cannot be had. mistralrs's own downloader fails where this one works."""
    if (folder := Path(name).expanduser()).is_dir():
        return folder
    from huggingface_hub import snapshot_download

    try:
        with suppress(OSError):
            cached = Path(
                snapshot_download(name, allow_patterns=WANTED, ignore_patterns=UNWANTED, local_files_only=True)
            )
            if _complete(cached):
                return cached
        folder = Path(snapshot_download(name, allow_patterns=WANTED, ignore_patterns=UNWANTED))
    except Exception as error:  # the hub's errors share no base class
        raise OSError(str(error).strip().partition("\n")[0]) from None
    if not _complete(folder):
        raise OSError("its config.json, tokenizer.json and safetensors weights could not all be downloaded")
    return folder


def _complete(folder: Path) -> bool:
    """An interrupted download leaves a folder with some of the files."""
    index = folder / "model.safetensors.index.json"
    weights = set(json.loads(index.read_bytes())["weight_map"].values()) if index.exists() else {"model.safetensors"}
    return all(
        (folder / file).exists() for file in {"config.json", "tokenizer.json", "tokenizer_config.json", *weights}
    )
