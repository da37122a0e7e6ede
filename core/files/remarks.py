"""Notes on a file, and reasons to refuse one. The strings are in core/languages/*/remarks.toml."""

from collections.abc import Iterator
from contextlib import contextmanager

from core.domain.files import Remark
from core.languages import languages, strings


class UnreadableFile(Exception):
    """The file is refused, and the remark says why."""

    def __init__(self, why: Remark) -> None:
        super().__init__(why)
        self.why = why


def remark(key: str, /, **values: object) -> Remark:
    """Return the remark with this key in every language. A value may itself be a remark."""
    texts = {}
    for language in languages():
        given = {name: value.text(language) if isinstance(value, Remark) else value for name, value in values.items()}
        texts[language] = strings(language, "remarks")[key].format(**given)
    return Remark(texts.pop("en"), texts.pop("zh"), texts)


@contextmanager
def errors_as_corrupt() -> Iterator[None]:
    """Refuse the file as damaged if reading it fails. Parsers raise all sorts of errors."""
    try:
        yield
    except (UnreadableFile, MemoryError, KeyboardInterrupt):
        raise
    except BaseException as error:  # a panic in Rust is no Exception
        raise UnreadableFile(remark("file.corrupt")) from error
