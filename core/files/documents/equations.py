"""Rewrites an equation from LaTeX as people type it, such as (a+1)/3."""

import re

MAX_DEPTH = 20
SIGNS = {
    **{"times": "×", "div": "÷", "cdot": "·", "pm": "±", "le": "≤", "ge": "≥", "ne": "≠", "approx": "≈", "pi": "π"},
    **{"left": "", "right": "", "%": "%", "$": "$", "&": "&", " ": " ", ",": " "},
}

_COMMAND = re.compile(r"\\([a-zA-Z]+|.) ?")
_FRACTION = re.compile(r"\\frac\{([^{}]*)\}\{([^{}]*)\}")
_ROOT = re.compile(r"\\sqrt\{([^{}]*)\}")
_WORDS = re.compile(r"\\(?:text|mathrm|operatorname)\{([^{}]*)\}")
_SCRIPT = re.compile(r"([_^])\{([^{}]*)\}(?=(\w?))")
_BASE = re.compile(r"(?<![a-z}])\{([^{}]*)\}(?=[_^])")
_ONE_TERM = re.compile(r"[\d.,]+%?|[^\W\d]|[\u4e00-\u9fff]+|[^\W\d]{3,}|\([^()]*\)")


def equation_text(latex: str) -> str:
    """An equation with more than arithmetic, fractions, roots and powers stays LaTeX, between dollar signs."""
    text = _COMMAND.sub(lambda found: SIGNS.get(found[1], found[0]), latex)
    for _ in range(MAX_DEPTH):  # the innermost braces go first
        if "{" not in text:
            break
        text = _BASE.sub(lambda found: _term(found[1]), _WORDS.sub(r"\1", text))
        text = _SCRIPT.sub(lambda found: found[1] + _term(found[2]) + " " * bool(found[3]), text)
        text = _ROOT.sub(lambda found: f"√{_term(found[1])} ", text)
        text = _FRACTION.sub(_fraction, text)
    return f"${latex}$" if re.search(r"[\\{}]", text) else " ".join(text.split())


def _fraction(found: re.Match[str]) -> str:
    text = f"{_term(found[1])}/{_term(found[2])}"
    before, after = found.string[found.start() - 1 : found.start()], found.string[found.end() : found.end() + 1]
    if before in ("/", "÷") or after.isalnum() or after in ("(", "\\", "^"):
        text = f"({text})"
    return f" {text}" if before.isalnum() else text  # 2⅓ is not 21/3


def _term(text: str) -> str:
    text = text.strip()
    return text if _ONE_TERM.fullmatch(text) else f"({text})"
