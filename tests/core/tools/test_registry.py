import sys

import pytest

from core.domain.records import Request
from core.tools import builtin
from core.tools.decorator import ToolContext
from core.tools.invoke import invoke
from core.tools.registry import builtin_tools, traits_of
from core.tools.toolbox import Toolbox
from core.tools.traits import Traits

NEW_TOOL = '''
from core.tools.decorator import builtin

@builtin(cue="my id", lasting=True)
def whoami(context, prefix: str) -> str:
    """Give the user's id."""
    return prefix + context.request.user
'''


@pytest.fixture
def with_new_file(tmp_path, monkeypatch):
    (tmp_path / "whoami.py").write_text(NEW_TOOL)
    monkeypatch.setattr(builtin, "__path__", [*builtin.__path__, str(tmp_path)])
    builtin_tools.cache_clear()
    yield
    builtin_tools.cache_clear()
    sys.modules.pop(f"{builtin.__name__}.whoami", None)


def test_prompts_list_the_tools_in_a_fixed_order():
    known = """calculator search read_url weather current_time word_count python sql chart report send_file
    search_documents ask_user hand_over remember schedule""".split()
    assert [name for name in builtin_tools() if name in known] == known


async def test_a_new_file_is_all_that_a_built_in_tool_needs(with_new_file):
    toolbox, whoami = Toolbox(), builtin_tools()["whoami"]
    cued, other = (Request(text=text, chat="1", user="7") for text in ("What is my ID?", "What is 2 + 2?"))
    assert whoami in toolbox.offered(other) and whoami in toolbox.offered(cued, small_model=True)
    assert whoami not in toolbox.offered(other, small_model=True)
    assert traits_of("whoami").lasting and list(whoami.spec.parameters["properties"]) == ["prefix"]
    assert (await invoke(whoami, whoami.bind("#"), 5, ToolContext(None, cued))).output == "#7"


def test_any_other_tool_has_the_default_traits():
    assert traits_of("refund") == Traits() and not Traits().trusted_output
