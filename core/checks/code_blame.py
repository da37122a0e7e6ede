"""Whether a failure is the code's fault, or may be Monty's. A false failure overrules a right answer."""

import ast
import builtins
import re
import sys

from core.checks.code_source import Definition, Function, Program, names
from core.tools.sandbox import Failure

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
_HONOURED = ("__init__", "__repr__", "__str__")
_SWALLOWED = re.compile(r"\b(?:(?:Base)?Exception|(?:Attribute|Type|Name|Import|ModuleNotFound|Runtime|OS)Error)\b")
_UNREPEATABLE = {"random", "time", "now", "today", "id", "hash", "hasattr", "getattr", "getsizeof"}
_EXHAUSTS = {"sum", "list", "tuple", "set", "dict", "sorted", "min", "max", "join", "extend", "Counter", "prod"}
_MUTATES = {"next", "pop", "popleft", "add", "append", "extend", "insert", "remove", "print"}


class Blame:
    def __init__(self, request: str, answer: str, source: Program) -> None:
        self._nodes = [node for each in (*source.helpers, *source.written) for node in ast.walk(each)]
        self._functions = {node.name for node in self._nodes if isinstance(node, Definition)}
        self._words = {word for node in self._nodes for word in _words(node)}
        stored = {node.id for node in self._nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
        imported = {node.asname or node.name.partition(".")[0] for node in self._nodes if isinstance(node, ast.alias)}
        elsewhere = re.findall(r"\w+", request, re.A) + re.findall(r"(?:def|class) (\w+)", answer)
        self._known = {*dir(builtins), *stored, *imported, *elsewhere}

        calls = [node for node in self._nodes if isinstance(node, ast.Call)]
        exhausted = {each for call in calls if _words(call.func) & _EXHAUSTS for each in call.args}
        searched = {each for call in calls if _words(call.func) & {"any", "all"} for each in call.args}
        # Monty runs a generator expression to its end at once, past the point where CPython would stop.
        lazy = {node for node in self._nodes if isinstance(node, ast.GeneratorExp)} - exhausted
        self._runs_ahead = bool(lazy)
        versions = [each.name for each in source.written if isinstance(each, Definition)]
        self.trusted = not (
            len(set(versions)) < len(versions)  # one of the two may be there as the bad example
            or self._words & _UNREPEATABLE - stored
            or any(map(_differs_silently, self._nodes))
            or any(each not in searched or self._has_effects(each) for each in lazy)
        )
        self.uses_sets = "set" in self._words or any(isinstance(node, ast.Set | ast.SetComp) for node in self._nodes)

    def is_genuine(self, failure: Failure, asked: bool) -> bool:
        if failure.limit:  # without a `while`, it is only slow or big
            excused = failure.limit == "crash" or self._runs_ahead or "itertools" in self._words
            return not excused and any(isinstance(node, ast.While) for node in self._nodes)
        if self._runs_ahead and " for " in failure.line and failure.kind != "AssertionError":
            return False
        if failure.kind == "RecursionError":  # Monty allows fewer levels through its builtins
            decorated = any(isinstance(node, Function) and node.decorator_list for node in self._nodes)
            return not (decorated or self._words & {"map", "filter", "key", "reduce", "cache", "lru_cache"})
        if failure.kind == "NameError" and (name := re.match(r"name '(\w+)'", failure.message)):
            # The answer's own tests may lean on code from earlier in the conversation.
            return not {name[1], "*"} & self._known and (asked or name[1] in sys.stdlib_module_names)
        if missing := re.match(r"'(\w+)' object has no attribute '(\w+)'$", failure.message):
            return missing[1] in _TYPES and not hasattr(_TYPES[missing[1]], missing[2])
        if misfit := re.match(r"(\w+)\(\) (?:missing \d|takes \d|got an unexpected)", failure.message):
            return misfit[1] in self._functions and not hasattr(builtins, misfit[1])
        raised = failure.line.startswith(f"raise {failure.kind}")
        return raised or bool(_GENUINE.match(f"{failure.kind}: {failure.message}"))

    def _has_effects(self, generator: ast.AST) -> bool:
        inside = list(ast.walk(generator))
        called = {word for node in inside if isinstance(node, ast.Call) for word in _words(node.func)}
        return bool(called & (self._functions | _MUTATES)) or any(isinstance(node, ast.NamedExpr) for node in inside)


def _words(node: ast.AST) -> set[str]:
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
        stores = [each.value for each in body if isinstance(each, ast.Subscript) and isinstance(each.ctx, ast.Store)]
        methods = [each.value for each in body if isinstance(each, ast.Attribute) and each.attr in _MUTATES]
        return any(names(each) & names(node.iter) for each in stores + methods)
    if isinstance(node, Function):
        return node.name.startswith("__") and node.name.endswith("__") and node.name not in _HONOURED
    return isinstance(node, ast.ExceptHandler) and (not node.type or bool(_SWALLOWED.search(ast.unparse(node.type))))
