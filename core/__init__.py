"""The assistant's reasoning, free of any front end or database. `tool` is its public interface."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["ToolError", "tool"]

if TYPE_CHECKING:
    from core.tools.base import ToolError, tool
else:

    def __getattr__(name: str) -> object:
        # Loaded on demand, so that importing one module of core does not import pydantic.
        if name in __all__:
            return getattr(import_module("core.tools.base"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
