"""Finding the built-in tools, loading an owner's, and looking tools up by name."""

import hashlib
import inspect
import pkgutil
import sys
import traceback
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType

from core.tools import builtin
from core.tools.decorator import Tool
from core.tools.traits import Traits


@cache
def builtin_tools() -> dict[str, Tool]:
    """Return the tool of each file in `builtin/` by name, in the order in which prompts list them."""
    names = [module.name for module in pkgutil.iter_modules(builtin.__path__)]
    tools = [getattr(import_module(f"{builtin.__name__}.{name}"), name) for name in names]
    tools.sort(key=lambda tool: (tool.traits.order, tool.name))
    return {tool.name: tool for tool in tools}


def traits_of(name: str) -> Traits:
    """Return the traits of the built-in tool with this name, or the defaults. Stored events hold only the name."""
    return builtin_tools().get(name, Tool).traits


class Registry:
    """Tools by name. Of two with one name the later wins. With `strict`, an unknown allowed name is a ValueError."""

    def __init__(self, tools: Iterable[Tool], allowed: Collection[str] | None = None, strict: bool = True) -> None:
        self._tools = list({tool.name: tool for tool in tools}.values())
        if allowed is not None:
            if strict and (unknown := [name for name in allowed if not self.find(name)]):
                known = ", ".join(tool.name for tool in self)
                raise ValueError(f"There is no tool named {', '.join(unknown)}. The tools are: {known}.")
            chosen = [self.find(name) for name in allowed]
            self._tools = [tool for tool in self if tool in chosen]

    def __iter__(self) -> Iterator[Tool]:
        return iter(self._tools)

    def find(self, name: str) -> Tool | None:
        for fold in (str, str.casefold):
            for tool in self:
                if fold(name) in (fold(tool.name), fold(tool.spec.name)):
                    return tool
        return None


def load_tool_file(path: Path) -> list[Tool]:
    """Run a Python file and return its tools. Raises ValueError with the place and cause of any failure."""
    module = ModuleType(f"thrice_tools_{hashlib.sha256(bytes(path.absolute())).hexdigest()[:12]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # dataclasses and pydantic look a class's module up here
    line = None
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
        tools = list(dict.fromkeys(value for value in vars(module).values() if isinstance(value, Tool)))
        for tool in tools:
            code = getattr(inspect.unwrap(tool.function), "__code__", None)
            line = code and code.co_firstlineno
            _ = tool.spec  # a bad annotation fails now, not in the first run
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        cause = str(error).partition("\n")[0]
        if isinstance(error, SyntaxError) and error.filename == str(path):
            line, cause = error.lineno, error.msg
        line = lines[-1] if lines else line
        place = f"{path}, line {line}" if line else path
        raise ValueError(f"{place}: {type(error).__name__}: {cause}") from error
    if not tools:
        raise ValueError(f"{path} defines no tool: put @tool (from core import tool) above a function.")
    return tools
