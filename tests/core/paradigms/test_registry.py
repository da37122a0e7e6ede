from inspect import iscoroutinefunction

import pytest

from core.paradigms.registry import PARADIGMS, load_paradigm
from tests.core.workbench import sent_to, text_of


@pytest.mark.parametrize("name", PARADIGMS)
def test_each_listed_paradigm_loads(name):
    assert iscoroutinefunction(load_paradigm(name))


async def test_the_router_model_is_told_of_every_paradigm(bench, ai, monkeypatch):
    monkeypatch.setenv("MODEL_ROUTER", "router")
    ai.script("router", '{"route": "direct"}')
    ai.script("executor", "No idea.")
    run = await bench.run("blorp the fnord")
    assert (run.route.mode, run.route.reason) == ("direct", "router_model")
    told = text_of(sent_to(ai, "router")[0])
    assert all(f"\n{name}: {paradigm.use_for}\n" in told for name, paradigm in PARADIGMS.items())
