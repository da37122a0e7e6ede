"""A model's size and window, and the profile that follows from them."""

import re
from dataclasses import dataclass
from typing import Literal

Size = Literal["small", "large"]
WindowSource = Literal["setting", "endpoint", "default", "overflow"]
# A nominal 8B model can count a little under eight billion, and no nominal 7B model reaches this.
SMALLEST_LARGE = 7_850_000_000
MIN_MILLIONS = 14  # "1M" in a name is the length of the window

_SIZE = re.compile(
    r"""(?<![a-z0-9.])                # not the active parameters of 30B-A3B, nor a part of a version
        (?:(?P<experts>\d{1,3})x|[er])?   # 8x7b, e4b, r7b
        (?P<number>(?<=-)[01]_\d|\d{1,4}(?:\.\d{1,3})?)
        (?P<unit>[bm])\d?(?![a-z0-9])""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class ModelInfo:
    """What an endpoint says about one of its models. None is "not said"."""

    parameters: int | None = None
    window: int | None = None


@dataclass(frozen=True)
class ModelProfile:
    """How a model is treated. A small one gets fewer tools, worked examples, short results and the text protocol."""

    size: Size
    window: int  # tokens
    window_source: WindowSource

    @property
    def is_small(self) -> bool:
        return self.size == "small"


def parameters_in(name: str) -> int | None:
    """Return the number of parameters that a name such as qwen3:1.7b states, or None."""
    sizes = []
    for found in _SIZE.finditer(name.lower()):
        number = float(found["number"].replace("_", ".")) * int(found["experts"] or 1)
        if found["unit"] == "b":
            sizes.append(round(number * 10**9))
        elif number >= MIN_MILLIONS:
            sizes.append(round(number * 10**6))
    return max(sizes, default=None)


def is_small(parameters: int | None) -> bool:
    """A model of unknown size counts as large."""
    return parameters is not None and parameters < SMALLEST_LARGE
