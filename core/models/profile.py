"""What differs between small and large models, as one record."""

from dataclasses import dataclass
from typing import Literal

WindowSource = Literal["setting", "endpoint", "default", "overflow"]


@dataclass(frozen=True)
class ModelInfo:
    """What an endpoint says about one of its models. None is "not said"."""

    parameters: int | None = None
    window: int | None = None


@dataclass(frozen=True)
class ModelProfile:
    """A small model gets few tools, worked examples, short results and the text protocol. A large one gets none."""

    size: Literal["small", "large"]
    window: int  # tokens
    window_source: WindowSource

    @property
    def is_small(self) -> bool:
        return self.size == "small"
