"""Finding the Python in a request and its answer, and joining the two into one program."""

import ast
import re
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from core.text.literals import PARSE_ERRORS
from core.tools.sandbox import parse

Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = Function | ast.ClassDef
Import = ast.Import | ast.ImportFrom

_FENCE = re.compile(r"^([ \t]*)(`{3,}|~{3,})[ \t]*([\w+#-]*)[^\n`]*\n(.*?)(?:\2[ \t]*$|\Z)", re.M | re.S)
_CODE_START = re.compile(r"(?:async )?def \w|class \w+[(:]|import \w|from [\w.]+ import |@\w|assert |\w+ = ")
_PYTHON = ("python", "python3", "py", "py3")
_MAX_CUTS = 20


@dataclass(frozen=True)
class CodeBlock:
    text: str
    labelled: bool = False  # as Python, by its fence


@dataclass
class Program:
    given: list[ast.stmt]  # all of the request's code
    written: list[ast.stmt] = field(default_factory=list)  # the answer's
    broken: list[CodeBlock] = field(default_factory=list)  # the answer's blocks that do not parse

    @property
    def helpers(self) -> list[ast.stmt]:
        """The statements that the request supplies and the answer does not replace."""
        taken = defined(self.written) | defined(filter(is_stub, self.given))
        return [
            each
            for each in self.given
            if (isinstance(each, Import | Definition) and not defined([each]) & taken)
            or (isinstance(each, ast.Assign | ast.AnnAssign) and not names(each) & taken)
        ]


def find_source(request: str, answer: str) -> Program:
    source = Program(given=[])
    for block in _blocks(request):
        source.given += _statements(_with_body(block.text)) or []
    stubs = [each for each in source.given if isinstance(each, Function) and is_stub(each)]
    stub = stubs[-1] if stubs else None  # the function that the answer may only give a body for
    blocks = [CodeBlock(answer)] if stub and _is_bare_body(answer, stub) else _blocks(answer)
    for block in blocks:
        code = textwrap.dedent(block.text).strip()
        if code.startswith(">>>") or code in request:  # a transcript, or the user's code quoted back
            continue
        statements = _statements(code)
        if stub and (statements is None or _returns(statements)):
            statements = _completed(stub, block.text) or statements
        if statements is None:
            source.broken.append(CodeBlock(code, block.labelled))
        elif not _returns(statements):
            source.written += statements
    return source


def _is_bare_body(answer: str, stub: Function) -> bool:
    """Whether the whole answer is the stub's body, with no fence and no `def` line."""
    return not _FENCE.search(answer) and not re.search(rf"def {stub.name}\b", answer) and bool(_completed(stub, answer))


def defined(statements: Iterable[ast.stmt]) -> set[str]:
    """Return the names of the functions and classes that these statements define."""
    found = set()
    for each in statements:
        match each:
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
                found.add(name)
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Lambda()):
                found.add(name)
    return found


def names(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def is_stub(node: ast.stmt) -> bool:
    return isinstance(node, Function) and all(
        re.match(r"pass$|\.\.\.$|['\"]|raise NotImplementedError", ast.unparse(each)) for each in node.body
    )


def _blocks(text: str) -> list[CodeBlock]:
    text = text.replace("\r\n", "\n")
    if not (fences := _FENCE.findall(text)):
        return [CodeBlock(code) for code in _unfenced_code(text)]
    return [CodeBlock(code, bool(label)) for _, _, label, code in fences if label.lower() in ("", *_PYTHON)]


def _unfenced_code(text: str) -> Iterator[str]:
    lines, start = text.split("\n"), 0
    while start < len(lines):
        length = 1
        if _CODE_START.match(lines[start]):
            length = _code_length(lines[start:])
            yield "\n".join(lines[start : start + length])
        start += length


def _code_length(lines: list[str]) -> int:
    """Return how many of these lines come before the prose resumes. A broken first statement counts whole."""
    margins = [number for number, line in enumerate(lines) if number and re.match(r"[^\s)\]}]", line)]
    end = len(lines)
    for _ in range(_MAX_CUTS):
        try:
            parse(_with_body("\n".join(lines[:end])))
            return end
        except PARSE_ERRORS as error:
            line = getattr(error, "lineno", None) or 0
        earlier = [number for number in margins if number < min(line, end)]
        if not earlier:
            break
        end = earlier[-1]
    return margins[0] if margins else len(lines)


def _with_body(code: str) -> str:
    """Add `...` to code that ends at a signature, as a request may."""
    code = textwrap.dedent(code).rstrip()
    return f"{code} ..." if re.match(r"def .*:$", code.rpartition("\n")[2]) else code


def _statements(code: str) -> list[ast.stmt] | None:
    try:
        body = parse(code).body
    except PARSE_ERRORS:
        return None
    return [each for each in body if not _is_prose(each)]


def _is_prose(node: ast.stmt) -> bool:
    """Lines such as "Output: 3" parse, and do nothing."""
    if isinstance(node, ast.Expr):
        return not isinstance(node.value, ast.Call | ast.Await | ast.ListComp)
    return isinstance(node, ast.AnnAssign) and node.value is None


def _returns(nodes: Iterable[ast.AST]) -> bool:
    """Whether there is a `return` outside any definition."""
    outside = (node for node in nodes if not isinstance(node, Definition))
    return any(isinstance(node, ast.Return) or _returns(ast.iter_child_nodes(node)) for node in outside)


def _completed(stub: ast.stmt, body: str) -> list[ast.stmt] | None:
    """Return the stub with this body, which may have lost the indent of its first line, or of all."""
    header = ast.unparse(stub).partition(":\n")[0]
    body = body.strip("\n")
    for indented in (body, f"    {body}", textwrap.indent(body, "    ")):
        lines = f"{header}:\n{indented}".split("\n")
        statements = _statements("\n".join(lines[: _code_length(lines)]))
        if statements and _returns(ast.iter_child_nodes(statements[0])) and not _returns(statements):
            return statements
    return None
