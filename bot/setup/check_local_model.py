"""Checks LOCAL_MODEL without downloading or loading it."""

from pathlib import Path

from bot.app import has_model
from bot.settings import Settings
from bot.setup.findings import Finding
from core.models.backend import ModelError
from core.models.local.gguf_files import read_gguf
from core.models.local.source import parse_source


def check_local_model(settings: Settings) -> Finding:
    name = settings.local_model
    if not has_model(settings):
        return Finding("model", "failure", "no_model")
    try:
        source = parse_source(name)
        if isinstance(source, Path) and source.is_file():
            read_gguf(source)
    except (ModelError, OSError):
        return Finding("model", "failure", "local_missing", "LOCAL_MODEL", name)
    return Finding("model", "ok", "local", "LOCAL_MODEL", name)
