"""The interface's words, in English and Chinese."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from core.routing import REASONS

LANGUAGES = ("en", "zh")


@cache
def strings(language: str) -> dict[str, dict[str, str]]:
    """From all of the language's files. Each section is in one of them."""
    parts = (part for part in files("bot.views").joinpath("strings").iterdir() if part.name.startswith(f"{language}."))
    return {name: section for part in parts for name, section in tomllib.loads(part.read_text("utf-8")).items()}


@dataclass(frozen=True)
class Translator:
    language: str

    def __call__(self, key: str, /, **values: object) -> str:
        section, name = key.split(".")
        return strings(self.language)[section][name].strip().format(**values)

    def reason(self, code: str, like: int = 0) -> str:
        if code in REASONS:
            return REASONS[code][LANGUAGES.index(self.language)]
        return strings(self.language)["reason"].get(code, code).format(run=like)


def brief(text: str, limit: int = 80) -> str:
    """One line, for a list or a card."""
    line = " ".join(text[: limit * 8].split())
    return line if len(line) <= limit else line[: limit - 1] + "…"
