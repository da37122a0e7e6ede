import re
from pathlib import Path
from string import Formatter
from typing import get_args

import pytest

import bot
import core
from bot.commands.dispatch import COMMANDS
from bot.views.translator import FILES
from core.domain.events import Decision, StopReason
from core.domain.records import Status
from core.languages import FOLDER, languages, read_strings
from core.models.backend import Fault
from core.paradigms.registry import MODES

KEY = r"""\bt\(\s*["'](\w+\.\w+)["']"""
REPORTS = Path(core.__file__).parent / "files" / "reports"


def placeholders(language, *files):
    """Of the language's own strings, with no fall-back."""
    return {
        key: {(field, spec) for _, field, spec, _ in Formatter().parse(text) if field}
        for file in files
        for key, text in read_strings(FOLDER / language / f"{file}.toml").items()
    }


def in_source(pattern, folders=(Path(bot.__file__).parent, Path(core.__file__).parent)):
    files = [path for folder in folders for path in folder.rglob("*.py")]
    found = {name for path in files for name in re.findall(pattern, path.read_text(encoding="utf-8"))}
    assert found
    return found


def test_chinese_is_complete():
    assert placeholders("en", *FILES) == placeholders("zh", *FILES)
    assert placeholders("en", "remarks").keys() == placeholders("zh", "remarks").keys()


@pytest.mark.parametrize("language", languages())
def test_a_language_has_its_name_and_no_key_or_placeholder_that_english_lacks(language):
    english, own = placeholders("en", *FILES, "remarks"), placeholders(language, *FILES, "remarks")
    assert {"language.name", "language.tag"} <= own.keys()
    for key, fields in own.items():
        assert dict(fields).keys() <= dict(english[key]).keys(), key
    assert placeholders(language, "reports").keys() <= placeholders("en", "reports").keys()


def test_every_key_in_the_reports_and_remarks_has_a_string():
    assert in_source(KEY, [REPORTS]) - placeholders("en", "reports").keys() == set()
    assert in_source(r'\bremark\(\s*"(\w+\.\w+)"') - placeholders("en", "remarks").keys() == set()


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
    keys |= in_source(KEY, [Path(bot.__file__).parent])
    assert keys - placeholders("en", *FILES).keys() == set()
