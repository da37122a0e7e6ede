"""What there is to say about a file, in both languages. The words are in the TOML files beside this one."""

import tomllib
from functools import cache
from importlib.resources import files

from core.domain.files import Remark


class UnreadableFile(Exception):
    """The file is refused, and the remark says why."""

    def __init__(self, why: Remark) -> None:
        super().__init__(why)
        self.why = why


@cache
def _words(topic: str) -> dict[str, dict[str, str]]:
    return tomllib.loads(files("core.files").joinpath("words", f"{topic}.toml").read_text(encoding="utf-8"))


def remark(key: str, /, **values: object) -> Remark:
    topic, name = key.split(".")
    words = _words(topic)[name]
    return Remark(words["en"].format(**values), words["zh"].format(**values))
