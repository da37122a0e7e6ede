"""No public name disappears. public_names.txt lists those of release e60b3b7, and then those added since."""

import inspect
import json
import re
import tomllib
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Literal, get_args, get_origin, get_type_hints

import typer

import core
from bot.app import build_tools
from bot.cli import app
from bot.commands.dispatch import COMMANDS
from bot.settings import Settings, load_settings
from core.domain.events import Event
from tests.command import ROOT, thrice
from tests.fakes.openai_server import call

LISTED = Path(__file__).with_name("public_names.txt")


def python_names():
    yield from (f"python core.{name}" for name in core.__all__ if getattr(core, name))
    yield from (f"python core.tool {name}" for name in inspect.signature(core.tool).parameters)
    scripts = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["scripts"]
    yield from (f"entry {name} {target}" for name, target in scripts.items())
    yield from (f"entry python -m {path.parent.name}" for path in ROOT.glob("*/__main__.py"))


def command_and_setting_names():
    yield from (f"chat /{name}" for name in COMMANDS)
    yield from (f"setting {name.upper()}" for name in Settings.model_fields)
    for name, command in typer.main.get_command(app).commands.items():
        yield f"shell {name}"
        flags = [flag for parameter in command.params for flag in parameter.opts if flag.startswith("-")]
        yield from (f"shell {name} {flag}" for flag in flags)
        for flag, choices in re.findall(r"(--\w+) \S*?(\w+\|[\w|]+)", command.get_help(typer.Context(command))):
            yield from (f"shell {name} {flag} {choice}" for choice in choices.split("|"))


def tool_names():
    for tool in build_tools(load_settings()).registry():
        yield f"tool {tool.name}"
        yield from (f"tool {tool.name} {argument}" for argument in tool.spec.parameters.get("properties", ()))


def stored_names(annotation, path=""):
    """Yield the fields of each dataclass within a type, and the values that a field may have."""
    if get_origin(annotation) is Literal:
        yield from (f"{path} {value}" for value in get_args(annotation))
    elif is_dataclass(annotation):
        path = path or f"event {annotation.kind}"
        types = get_type_hints(annotation)
        for field in fields(annotation):
            yield f"{path}.{field.name}"
            yield from stored_names(types[field.name], f"{path}.{field.name}")
    else:
        for inner in get_args(annotation):
            yield from stored_names(inner, path)


def json_names(value, path):
    if isinstance(value, list):
        for item in value:
            yield from json_names(item, path)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield f"{path}.{key}"
            if key not in ("events", "properties"):  # events are listed by their types; properties are a tool's own
                yield from json_names(item, f"{path}.{key}")


async def printed_names(ai, folder):
    """Run each command that prints JSON. A wrong call and a failed run fill every list in `stats`."""
    rows = folder / "rows.jsonl"
    rows.write_text(json.dumps({"text": "Hi", "question": "Hi", "answer": "Hello"}))
    ai.script("executor", call("calculator"), call("calculator", expression="1 + 1"), "2", "Goodbye", "Goodbye")
    commands = {
        "ask": ("ask", "--json", "--mode", "react", "Add 1 and 1"),
        "eval": ("eval", rows, "--json", "--mode", "direct"),
        "route": ("route", rows),
        "stats": ("stats", "--json"),
        "trace": ("trace", "1", "--json"),
        "export-events": ("export", "--format", "events"),
        "export-chat": ("export", "--format", "chat"),
    }
    names = []
    for name, arguments in commands.items():
        lines = (await thrice(*arguments)).out.splitlines()
        names += json_names([json.loads(line) for line in lines], f"json {name}")
    return names


async def test_no_public_name_has_gone(ai, configure, tmp_path):
    configure(tool_files="")
    present = {*python_names(), *command_and_setting_names(), *tool_names(), *stored_names(Event)}
    present.update(await printed_names(ai, tmp_path))
    listed = [line for line in LISTED.read_text(encoding="utf-8").splitlines() if line and not line.startswith("#")]
    assert [name for name in listed if name not in present] == []
