"""What the router answers."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Route:
    """A mode, the code of its reason (a key under [reason] in the strings), and whether the signals were clear."""

    mode: str
    reason: str
    sure: bool = True
