"""The assistant's reasoning, free of any front end or database. `tool` and `ToolError` are its public interface."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["ToolError", "tool"]

if TYPE_CHECKING:
    from core.domain.errors import ToolError
    from core.tools.decorator import tool
else:

    def __getattr__(name: str) -> object:
        # Loaded on demand, so that importing one module of core does not import pydantic.
        modules = {"ToolError": "core.domain.errors", "tool": "core.tools.decorator"}
        if name in modules:
            return getattr(import_module(modules[name]), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
