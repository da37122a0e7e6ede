import pytest

from tests.core.workbench import Workbench


@pytest.fixture
async def bench(configure, ai):
    workbench = Workbench()
    yield workbench
    await workbench.close()
    assert ai.refused == []
