"""Whether a failed test is the code's fault, or may come from a difference between the Monty sandbox and CPython.

A false failure overrules a right answer, so a failure that is in any doubt does not count.
"""

import ast
import builtins
import re
import sys
from collections.abc import Iterable
from typing import TypeVar

from core.checks.code_source import Definition, Function, Program, names
from core.tools.sandbox import Failure

Node = TypeVar("Node", bound=ast.AST)

_PLAIN = "(?:int|float|str|list|dict|tuple|NoneType)"
# Errors that CPython would raise too. Monty also uses these classes for what it lacks, so the words count.
_GENUINE = re.compile(
    rf"""(?:Assertion|Index|Key|ZeroDivision|UnboundLocal)Error
    |ValueError:.*(?:(?:invalid\ literal|could\ not\ convert)[ -~]*$|empty
        |not\ in\ list|to\ unpack|not\ found|math\ domain)
    |TypeError:\ (?:'(?:int|float|bool|NoneType)'\ object\ is\ not\ (?:subscriptable|iterable|callable)
        |object\ of\ type\ '(?:int|float|NoneType)'\ has\ no\ len
        |'(?:str|tuple)'\ object\ does\ not\ support\ item\ assignment
        |'(?:float|str)'\ object\ cannot\ be\ interpreted\ as\ an\ integer
        |(?:list|string)\ indices\ must\ be\ integers.*(?:float|str)'?$
        |can\ only\ concatenate
        |unsupported\ operand.*'ellipsis'
        |unsupported\ operand\ type\(s\)\ for\ -=?:\ '(?:str|list)'
        |unsupported\ operand\ type\(s\)\ for\ [-+/]+=?:\ (?:'int'\ and\ '(?:str|list)'|'(?:str|list)'\ and\ 'int')
        |(?:unsupported\ operand|'[<>]=?'\ not\ supported).*(?:'NoneType'\ and\ '{_PLAIN}'|'{_PLAIN}'\ and\ 'NoneType'))
    """,
    re.X,
)
_TYPES = {each.__name__: each for each in (int, float, str, list, dict, tuple, set, type(None))}
_SUPPORTED_SPECIAL_METHODS = ("__init__", "__repr__", "__str__")
_SWALLOWED = re.compile(r"\b(?:(?:Base)?Exception|(?:Attribute|Type|Name|Import|ModuleNotFound|Runtime|OS)Error)\b")
_UNREPEATABLE = {"random", "time", "now", "today", "id", "hash", "hasattr", "getattr", "getsizeof"}
_EXHAUSTS = {"sum", "list", "tuple", "set", "dict", "sorted", "min", "max", "join", "extend", "Counter", "prod"}
_MUTATES = {"next", "pop", "popleft", "add", "append", "extend", "insert", "remove", "print"}


class Reliability:
    """How far the sandbox's results can be believed for one program."""

    def __init__(self, request: str, answer: str, source: Program) -> None:
        self._request, self._answer, self._source = request, answer, source
        self._nodes = [node for each in (*source.helpers, *source.written) for node in ast.walk(each)]
        self._functions = {node.name for node in self._nodes if isinstance(node, Definition)}
        self._identifiers = {name for node in self._nodes for name in _identifiers(node)}
        self._variables = {node.id for node in self._all(ast.Name) if isinstance(node.ctx, ast.Store)}
        # Monty runs a generator expression to its end at once, past the point where CPython would stop.
        self._lazy_generators = set(self._all(ast.GeneratorExp)) - self._arguments_of(_EXHAUSTS)

    def uses_sets(self) -> bool:
        return "set" in self._identifiers or bool(self._all(ast.Set) or self._all(ast.SetComp))

    def runs_as_in_cpython(self) -> bool:
        """Whether a wrong value from the sandbox would be wrong in CPython too."""
        defined = [each.name for each in self._source.written if isinstance(each, Definition)]
        if len(set(defined)) < len(defined):  # one of the two versions may be there as the bad example
            return False
        if self._identifiers & (_UNREPEATABLE - self._variables) or any(map(_differs_silently, self._nodes)):
            return False
        searched = self._arguments_of({"any", "all"})
        return all(each in searched and not self._has_effects(each) for each in self._lazy_generators)

    def is_genuine(self, failure: Failure, from_request: bool) -> bool:
        """Whether CPython would fail in the same way."""
        if failure.limit:
            return failure.limit != "crash" and self._may_loop_forever()
        if self._lazy_generators and " for " in failure.line and failure.kind != "AssertionError":
            return False
        if failure.kind == "RecursionError":
            return not self._recurses_through_builtins()
        if failure.kind == "NameError" and (name := re.match(r"name '(\w+)'", failure.message)):
            return self._is_undefined(name[1], from_request)
        if missing := re.match(r"'(\w+)' object has no attribute '(\w+)'$", failure.message):
            return missing[1] in _TYPES and not hasattr(_TYPES[missing[1]], missing[2])
        if bad_call := re.match(r"(\w+)\(\) (?:missing \d|takes \d|got an unexpected)", failure.message):
            return bad_call[1] in self._functions and not hasattr(builtins, bad_call[1])
        raised = failure.line.startswith(f"raise {failure.kind}")
        return raised or bool(_GENUINE.match(f"{failure.kind}: {failure.message}"))

    def _may_loop_forever(self) -> bool:
        """Without a `while`, code that hits a limit is only slow or big."""
        return bool(self._all(ast.While)) and not self._lazy_generators and "itertools" not in self._identifiers

    def _recurses_through_builtins(self) -> bool:
        """Monty allows fewer levels of such recursion."""
        decorated = any(isinstance(node, Function) and node.decorator_list for node in self._nodes)
        return decorated or bool(self._identifiers & {"map", "filter", "key", "reduce", "cache", "lru_cache"})

    def _is_undefined(self, name: str, from_request: bool) -> bool:
        imported = {node.asname or node.name.partition(".")[0] for node in self._all(ast.alias)}
        mentioned = re.findall(r"\w+", self._request, re.A) + re.findall(r"(?:def|class) (\w+)", self._answer)
        if "*" in imported or name in {*dir(builtins), *self._variables, *imported, *mentioned}:
            return False
        # The answer's own tests may use code from earlier in the conversation.
        return from_request or name in sys.stdlib_module_names

    def _has_effects(self, generator: ast.AST) -> bool:
        inside = list(ast.walk(generator))
        called = {name for call in _of_type(ast.Call, inside) for name in _identifiers(call.func)}
        return bool(called & (self._functions | _MUTATES) or _of_type(ast.NamedExpr, inside))

    def _arguments_of(self, functions: set[str]) -> set[ast.expr]:
        calls = [call for call in self._all(ast.Call) if _identifiers(call.func) & functions]
        return {argument for call in calls for argument in call.args}

    def _all(self, kind: type[Node]) -> list[Node]:
        return _of_type(kind, self._nodes)


def _of_type(kind: type[Node], nodes: Iterable[ast.AST]) -> list[Node]:
    return [node for node in nodes if isinstance(node, kind)]


def _identifiers(node: ast.AST) -> set[str]:
    match node:
        case ast.Name(id=word) | ast.Attribute(attr=word) | ast.alias(name=word):
            return {word}
        case ast.ImportFrom(module=str(word)) | ast.keyword(arg=str(word)):
            return {word}
    return set()


def _differs_silently(node: ast.AST) -> bool:
    """Monty ignores some special methods, copies what `enumerate` is given, and a broad `except` hides its gaps."""
    if isinstance(node, ast.For) and re.search(r"\b(?:enumerate|zip|reversed)\(", ast.unparse(node.iter)):
        body = [each for statement in node.body for each in ast.walk(statement)]
        stores = [each.value for each in _of_type(ast.Subscript, body) if isinstance(each.ctx, ast.Store)]
        methods = [each.value for each in _of_type(ast.Attribute, body) if each.attr in _MUTATES]
        return any(names(each) & names(node.iter) for each in stores + methods)
    if isinstance(node, Function):
        return node.name.startswith("__") and node.name.endswith("__") and node.name not in _SUPPORTED_SPECIAL_METHODS
    return isinstance(node, ast.ExceptHandler) and (not node.type or bool(_SWALLOWED.search(ast.unparse(node.type))))
