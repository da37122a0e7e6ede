"""Which asterisks and tildes are markup.

CommonMark's rules eat the operators in `2*3*4` and miss the bold in `**结论：**销量`. These prefer a stray
asterisk to a lost one, and never read underscores, which nearly always belong to a name.
"""

import re

from markdown_it.rules_inline import StateInline
from markdown_it.rules_inline.state_inline import Delimiter

from core.text.language import display_width

_RUN = re.compile(r"\*+|~+")
_GLOB = re.compile(r"(?<!\w)\*\*/(?:[^\s*]*/)?\*+")
_QUOTED = ('""', "''", "“”", "‘’", "()", "[]")


def emphasis(state: StateInline, silent: bool) -> bool:
    """An inline rule that offers a run of markers to the parser, which pairs them up."""
    glob = _GLOB.match(state.src, state.pos, state.posMax)
    found = glob or _RUN.match(state.src, state.pos, state.posMax)
    if silent or not found:
        return False
    run, state.pos = found[0], found.end()
    before = state.src[found.start() - 1] if found.start() else " "
    after = state.src[found.end() : found.end() + 1] or " "
    if before == "\\" or before + after in _QUOTED or run not in ("*", "**", "***", "~~"):
        state.push("text", "", 0).content = run
        return True
    opens, closes = _bold_sides(before, after) if run.startswith("**") else _light_sides(before, after)
    for marker in [run] if run == "~~" else list(run):
        state.push("text", "", 0).content = marker
        state.delimiters.append(Delimiter(ord(run[0]), len(run), len(state.tokens) - 1, -1, opens, closes))
    return True


def _bold_sides(before: str, after: str) -> tuple[bool, bool]:
    """Bold may touch Chinese, but not sit where a power or `**kwargs` would."""
    follows_operand = _in_spaced_word(before) or before in ")]"
    opens = not after.isspace() and (not follows_operand or (_is_wide(after) and after.isalnum()))
    ends_phrase = before in ":.!?%" or (not before.isascii() and not _in_spaced_word(before))
    closes = not before.isspace() and before not in "([{" and (ends_phrase or not _in_spaced_word(after))
    return opens, closes


def _light_sides(before: str, after: str) -> tuple[bool, bool]:
    """Italics and strikethrough must stand clear of words in any script: `长*宽*高` is a product."""
    clear_before = before.isspace() or before in "([\"'*~" or not (before.isascii() or before.isalnum())
    opens = clear_before and not after.isspace() and (after.isalnum() or after in "\"'([`*~$" or not after.isascii())
    closes = not (before.isspace() or before in "([{/^" or after.isalnum() or after in "([{")
    return opens, closes


def _in_spaced_word(character: str) -> bool:
    """Whether this is a digit, or a letter of a script that puts spaces between words."""
    return character.isalnum() and not _is_wide(character)


def _is_wide(character: str) -> bool:
    return display_width(character) == 2
