"""The words by which someone plainly asks for a person in place of the bot."""

from core.routing.instruction import read
from core.routing.patterns import any_of

_WISH = "(?<!how )(?:can|could|may) i|let me|i (?:want|need|would like) to|i'd like to"
_PERSON = "(?:a|an|the|your) (?:real )?(?:person|human|manager|supervisor|agent)|someone|somebody"

ASKS_FOR_PERSON = any_of(rf"""(?:{_WISH}) (?:please |just )?(?:speak|talk) (?:to|with) (?:{_PERSON})
    (?<![不别用])(?:转|我要找|我想找)(?:你们的?)?(?:人工|真人|负责人|经理)(?!智能)""")


def asks_for_person(text: str) -> bool:
    return read(text).has(ASKS_FOR_PERSON)
