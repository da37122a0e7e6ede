"""Finds the files for LOCAL_MODEL: on disk, in the hub client's cache or at the Hugging Face hub."""

import json
import logging
import os
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from core.models.backend import ModelError
from core.models.local.cache import cache_folder, entry_name
from core.models.local.gguf_files import files_of_quantization

log = logging.getLogger(__name__)

RETRY_DOWNLOAD_AFTER = 24 * 3600  # seconds; only while a fallback is on disk

HUB_NAME = re.compile(r"(?P<repo>\w[\w.-]*(/[\w.-]+)?)(:(?P<quantization>[\w.-]+))?")
HUB_TIMEOUT = 10  # seconds to wait for the list of files; where the hub is blocked, no answer ever comes
SAFETENSORS_SUFFIXES = (".json", ".safetensors", ".txt", ".jinja", "tokenizer.model")
REQUIRED_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json")


@dataclass(frozen=True)
class ModelFiles:
    name: str  # as LOCAL_MODEL would name it
    path: Path  # a GGUF file, or a folder with safetensors weights
    origin: str  # the hub name or absolute path, which stays the same across revisions and working folders


@dataclass(frozen=True)
class HubModel:
    repo: str
    quantization: str | None = None  # None means the repository's safetensors weights


def locate_model(name: str, fallbacks: Sequence[str] = ()) -> ModelFiles:
    """Return the files of `name`, downloading them if need be. Raises ModelError.

    If that fails, return the first of `fallbacks` that is on disk, or else download the last of them.
    """
    files = _on_disk(name)
    if files or not fallbacks:
        return files or _download(name)

    fallback = next(filter(None, map(_on_disk, fallbacks)), None)
    marker = cache_folder() / f"{entry_name(name)}.failed"
    failed_lately = fallback and marker.exists() and time.time() - marker.stat().st_mtime < RETRY_DOWNLOAD_AFTER
    if not failed_lately:
        try:
            return _download(name)
        except ModelError as error:
            log.info("The download failed: %s", error.detail)
            with suppress(OSError):  # without the marker, the next start merely asks the hub again
                marker.parent.mkdir(parents=True, exist_ok=True)
                marker.touch()
    chosen = fallback.name if fallback else fallbacks[-1]
    log.warning("%s could not be downloaded; using %s, which may be slower or weak in Chinese", name, chosen)
    return fallback or _download(chosen)


def _on_disk(name: str) -> ModelFiles | None:
    source = parse_source(name)
    if isinstance(source, Path):
        return ModelFiles(name, source, origin=str(source.resolve()))
    path = _find_cached(source)
    return ModelFiles(name, path, origin=name) if path else None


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


def _find_cached(model: HubModel) -> Path | None:
    """Return the model's folder or first GGUF file, if all of it has been downloaded."""
    for snapshot in _snapshots(model.repo):
        if model.quantization is None:
            if _has_all_safetensors_files(snapshot):
                return snapshot
            continue
        names = [path.relative_to(snapshot).as_posix() for path in snapshot.rglob("*.gguf")]
        parts = [snapshot / name for name in files_of_quantization(names, model.quantization)]
        if parts and all(part.exists() for part in parts):
            return parts[0]
    return None


def _download(name: str) -> ModelFiles:
    """Download a model from the hub. Raises ModelError."""
    from huggingface_hub import hf_hub_download, model_info

    from core.models.local.progress import Progress

    model = parse_source(name)
    assert isinstance(model, HubModel)  # a path is always on disk
    try:
        listing = model_info(model.repo, timeout=HUB_TIMEOUT)
        names = _files_to_download(model, [file.rfilename for file in listing.siblings])
        log.warning("Downloading %s…", model.repo)
        for file in names:
            hf_hub_download(model.repo, file, tqdm_class=Progress)
    except Exception as error:  # the hub's errors share no base class
        reason = str(error).strip().partition("\n")[0] or type(error).__name__
        raise ModelError("local_missing", f"{model.repo}: {reason[:200]}") from None
    path = _find_cached(model)
    if path is None:
        raise ModelError("local_missing", f"{model.repo}: some of its files could not be downloaded")
    return ModelFiles(name, path, origin=name)


def _files_to_download(model: HubModel, names: list[str]) -> list[str]:
    if model.quantization:
        parts = files_of_quantization(names, model.quantization)
        if not parts:
            raise LookupError(f"it has no {model.quantization} GGUF file")
        return parts
    top_level = [name for name in names if "/" not in name]  # subfolders hold the same weights in other formats
    if any(name.endswith(".safetensors") for name in top_level):
        wanted = [name for name in top_level if name.endswith(SAFETENSORS_SUFFIXES)]
        # A required file comes last, so that an interrupted download never looks complete.
        return sorted(wanted, key=lambda name: name in REQUIRED_FILES)
    if any(name.endswith(".gguf") for name in names):
        raise LookupError(f"it holds GGUF files, so name a quantization, as in {model.repo}:Q4_K_M")
    raise LookupError("it has no safetensors or GGUF weights")


def _snapshots(repo: str) -> list[Path]:
    """Return the cached revisions of a repository, with the last one seen on its main branch first."""
    from huggingface_hub import constants

    folder = Path(constants.HF_HUB_CACHE, "models--" + repo.replace("/", "--")).absolute()
    main = folder / "refs" / "main"
    revision = main.read_text().strip() if main.exists() else ""
    return sorted(folder.glob("snapshots/*"), key=lambda snapshot: snapshot.name != revision)


def _has_all_safetensors_files(folder: Path) -> bool:
    index = folder / "model.safetensors.index.json"
    weights = {"model.safetensors"}
    if index.exists():
        weights = set(json.loads(index.read_bytes())["weight_map"].values())
    return all((folder / name).exists() for name in (*REQUIRED_FILES, *weights))
