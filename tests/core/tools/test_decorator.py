from __future__ import annotations

import asyncio
import re
import subprocess
import sys
import threading
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Literal

import pytest
from pydantic import AfterValidator, BaseModel, Field, SecretStr

from core import ToolError, tool
from core.domain.records import Request
from core.support.threads import in_thread
from core.tools.registry import Registry, load_tool_file
from core.tools.toolbox import Toolbox


@tool(effect=True)
async def refund(order_id: str, amount: float, note: str = "") -> str:
    """Refund an order."""
    return f"{order_id} {amount}"


@tool
def weather(place: str, days: int = 1):
    return {"地点": place, "on": date(2030, 1, days)}


@tool()
def ship(parcel: Parcel, day: date, speed: Literal["slow", "fast"] = "slow", size: int = Field(2, gt=0)):
    return f"{parcel.kilos!r} {day.year} {speed} {size}"


class Parcel(BaseModel):
    kilos: Decimal


def named(name):
    def function(): ...

    function.__name__ = name
    return tool(function)


async def test_a_tool_describes_itself_and_stays_callable():
    assert (refund.name, refund.effect, refund.approver, weather.effect) == ("refund", True, "owner", False)
    assert refund.spec.description == "Refund an order."
    assert refund.spec.parameters["required"] == ["order_id", "amount"]
    assert await refund("A1", amount=2) == "A1 2"


def test_a_misspelt_approver_is_refused():
    with pytest.raises(ValueError, match="admin"):
        tool(effect=True, approver="admin")(print)


@pytest.mark.parametrize(
    "arguments",
    [
        {"amount": "20", "order_id": "A1"},
        {"order_id": "A1", "amount": 20, "note": None},
        '{"order_id": "A1", "amount": 20.0}',
        '"A1", 20',
        "A1, 20",
        "amount=20, order_id='A1'",
    ],
)
def test_equal_calls_bind_to_the_same_json(arguments):
    assert repr(refund.bind(arguments)) == "{'order_id': 'A1', 'amount': 20.0, 'note': ''}"


@pytest.mark.parametrize(
    ("arguments", "place"),
    [
        ("Paris, France", "Paris, France"),
        ("1,200", "1,200"),
        ('"Big Apple" today', '"Big Apple" today'),
        ({"city": "Oslo"}, "Oslo"),
        ({"place": 10115}, "10115"),
        ("place=1.10", "1.10"),
    ],
)
def test_loose_input_goes_to_the_one_required_parameter(arguments, place):
    assert weather.bind(arguments) == {"place": place, "days": 1}


@pytest.mark.parametrize(
    "arguments",
    [
        "",
        "A1",
        '"A1", 1, "x", 4',
        '"A1", 5, order_id="B2"',
        "A1, 2*3",
        '{"order_id": "A1", "amount": 2',
        {"id": "A1", "amount": 2},
        {"order_id": "A1", "amount": 2, "force": True},
        {"order_id": "A1", "amount": "nan"},
        "(" * 50_000,
    ],
    ids=lambda arguments: str(arguments)[:40],
)
def test_bad_arguments_are_answered_with_the_expected_ones(arguments):
    with pytest.raises(ToolError, match=r"takes: order_id, amount, note \(optional\)"):
        refund.bind(arguments)


def test_cut_off_json_is_not_taken_for_a_bare_string():
    with pytest.raises(ToolError, match="complete JSON"):
        weather.bind('{"place": "Os')


async def test_the_function_gets_typed_values_and_its_result_becomes_json():
    assert (
        await ship.run(ship.bind({"parcel": {"kilos": 1.5}, "day": "2030-01-02"}))
    ).text == "Decimal('1.5') 2030 slow 2"
    assert (await weather.run(weather.bind("北京"))).text == '{"地点": "北京", "on": "2030-01-01"}'


async def test_values_that_change_when_dumped_reach_the_function_once_converted():
    @tool
    def pay(cents: Annotated[int, AfterValidator(lambda whole: whole * 100)], pin: SecretStr):
        return f"{cents} {pin.get_secret_value()}"

    assert (await pay.run(pay.bind({"cents": 3, "pin": "77"}))).text == "300 77"


def test_sets_and_decimals_have_one_form():
    @tool
    def tag(names: set[str], price: Decimal = Decimal(0)): ...

    assert tag.bind({"names": list("dcba"), "price": "20.00"}) == {"names": list("abcd"), "price": "20"}
    assert tag.bind('["a"]') == {"names": ["a"], "price": "0"}


async def test_any_python_name_will_do():
    @tool
    def 查询(self, /, 城市, _x: int, schema: str, *, model_config: bool = False, title: str = None):  # noqa: RUF013
        return [self, 城市, _x, schema, model_config, title]

    bound = 查询.bind({"self": 1, "城市": "沪", "_x": "2", "schema": "s"})
    assert list(bound) == list(查询.spec.parameters["properties"])
    assert (await 查询.run(bound)).text == '[1, "沪", 2, "s", false, null]'


def test_names_that_endpoints_refuse_get_distinct_stand_ins():
    tools = [named(name) for name in ("查询", "退款", "a" * 70, "a" * 71)]
    assert all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", each.spec.name) for each in tools)
    assert [Registry(tools).find(each.spec.name) for each in tools] == tools


@pytest.mark.parametrize(("raised", "seen"), [(KeyError, KeyError), (StopIteration, RuntimeError)])
async def test_exceptions_propagate(raised, seen):
    @tool
    def broken():
        raise raised

    with pytest.raises(seen):
        await broken.run(broken.bind("none"))


async def test_stuck_calls_hold_up_no_other():
    release = threading.Event()
    stuck = [asyncio.create_task(in_thread(release.wait)) for _ in range(50)]
    await asyncio.sleep(0)
    assert (await in_thread(threading.current_thread)).daemon
    release.set()
    await asyncio.gather(*stuck)


def test_importing_core_does_not_import_pydantic():
    code = "import sys, core.domain.messages; assert 'pydantic' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=Path(__file__).parents[3])


def test_a_later_tool_replaces_an_earlier_in_its_place():
    own = named("refund")
    assert list(Registry([refund, weather, own])) == [own, weather]


def test_an_exact_name_wins_over_another_case():
    upper = named("Weather")
    registry = Registry([weather, upper])
    assert [registry.find(name) for name in ("Weather", "WEATHER", "rain")] == [upper, weather, None]


def test_only_allowed_tools_are_kept_and_unknown_names_are_reported():
    assert list(Registry([refund, weather], ["weather"])) == [weather]
    assert list(Registry([refund], [])) == []
    with pytest.raises(ValueError, match="wether"):
        Registry([weather], ["wether"])


async def test_a_tool_file_is_loaded(tmp_path):
    path = tmp_path / "json.py"
    path.write_text(
        "from __future__ import annotations\nfrom dataclasses import dataclass\nfrom core import tool\n"
        "@tool\ndef area(box: Box) -> Undefined:\n    return box.side ** 2\n"
        "@dataclass\nclass Box:\n    side: int\n"
    )
    (area,) = load_tool_file(path)
    assert (await area.run(area.bind({"box": {"side": 3}}))).text == "9"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (None, "FileNotFoundError"),
        ("x = 1", "defines no tool"),
        ("x = 1\ndef (", "line 2: SyntaxError"),
        ("\n\nimport not_installed", "line 3: ModuleNotFoundError.*not_installed"),
        ("raise SystemExit(3)", "line 1: SystemExit"),
        ("from core import tool\n@tool\ndef f(x: 'Missing'): ...", "line 2: NameError.*Missing"),
    ],
)
def test_a_broken_tool_file_is_explained(tmp_path, source, message):
    path = tmp_path / "own.py"
    if source:
        path.write_text(source)
    with pytest.raises(ValueError, match=f"own.py.*{message}"):
        load_tool_file(path)


def test_a_small_model_is_told_of_fewer_tools_and_of_none_for_writing():
    toolbox = Toolbox()
    sums, writing = (Request(text=text, chat="1", user="1") for text in ("What is 12 * 12?", "写一首关于秋天的诗"))
    assert [tool.name for tool in toolbox.offered(sums, small_model=True)] == ["calculator", "search", "current_time"]
    assert toolbox.offered(writing, small_model=True) == [] and toolbox.find("calculator", writing)
