import re
from pathlib import Path
from string import Formatter
from typing import get_args

import bot
import core
from bot.commands.dispatch import COMMANDS
from bot.views.translator import strings
from core.domain.events import Decision, StopReason
from core.domain.records import Status
from core.models.backend import Fault
from core.paradigms.registry import MODES


def placeholders(language):
    return {
        f"{section}.{name}": {(field, spec) for _, field, spec, _ in Formatter().parse(text) if field}
        for section, entries in strings(language).items()
        for name, text in entries.items()
    }


def in_source(pattern):
    files = [path for package in (bot, core) for path in Path(package.__file__).parent.rglob("*.py")]
    found = {name for path in files for name in re.findall(pattern, path.read_text(encoding="utf-8"))}
    assert found
    return found


def test_both_languages_have_the_same_keys_and_placeholders():
    assert placeholders("en") == placeholders("zh")


def test_everything_that_can_be_said_has_words():
    problems = {*get_args(Fault), *in_source(r'Problem\(\s*"(\w+)"'), "approval_rejected", "plan_rejected"}
    # The other stop reasons always come with a problem.
    endings = set(get_args(StopReason)) - {"done", "budget", "timeout", "model_error", "rejected", "handed_over"}
    needed = {
        "problem": problems,
        "ending": endings,
        "status": {*get_args(StopReason), *get_args(Status)} - {"finished"},
        "decision": get_args(Decision),
        "mode": MODES,
        "command": COMMANDS,
    }
    keys = {f"{section}.{name}" for section, names in needed.items() for name in names}
    assert (keys | in_source(r"""\bt\(\s*["'](\w+\.\w+)["']""")) - placeholders("en").keys() == set()
