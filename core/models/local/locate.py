"""Finds the files for LOCAL_MODEL, and falls back to another model if they cannot be downloaded."""

import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from core.models.backend import ModelError
from core.models.local.cache import cache_folder, entry_name
from core.models.local.source import HubModel, download, find_cached, parse_source

log = logging.getLogger(__name__)

RETRY_DOWNLOAD_AFTER = 24 * 3600  # seconds; only while a fallback is on disk


@dataclass(frozen=True)
class ModelFiles:
    name: str  # as LOCAL_MODEL would name it
    path: Path  # a GGUF file, or a folder with safetensors weights
    origin: str  # the hub name or absolute path, which stays the same across revisions and working folders


def locate_model(name: str, fallbacks: Sequence[str] = ()) -> ModelFiles:
    """Return the files of `name`, downloading them if need be. Raises ModelError.

    If that fails, return the first of `fallbacks` that is on disk, or else download the last of them.
    """
    files = _on_disk(name)
    if files:
        return files
    if not fallbacks:
        return _fetch(name)

    fallback = next(filter(None, map(_on_disk, fallbacks)), None)
    marker = cache_folder() / f"{entry_name(name)}.failed"
    if fallback is None or not _is_recent(marker):
        try:
            return _fetch(name)
        except ModelError as error:
            log.info("The download failed: %s", error.detail)
            _touch(marker)
    chosen = fallback.name if fallback else fallbacks[-1]
    log.warning("%s could not be downloaded; using %s, which may be slower or weak in Chinese", name, chosen)
    return fallback or _fetch(chosen)


def _on_disk(name: str) -> ModelFiles | None:
    source = parse_source(name)
    if isinstance(source, Path):
        return ModelFiles(name, source, origin=str(source.resolve()))
    path = find_cached(source)
    return ModelFiles(name, path, origin=name) if path else None


def _fetch(name: str) -> ModelFiles:
    source = parse_source(name)
    assert isinstance(source, HubModel)  # a path is always on disk
    return ModelFiles(name, download(source), origin=name)


def _is_recent(marker: Path) -> bool:
    return marker.exists() and time.time() - marker.stat().st_mtime < RETRY_DOWNLOAD_AFTER


def _touch(marker: Path) -> None:
    with suppress(OSError):  # without the marker, the next start merely asks the hub again
        marker.parent.mkdir(parents=True, exist_ok=True)
        marker.touch()
