import os
import subprocess
import sys
import time

import pytest

from bot.setup.health import ALIVE
from tests.command import ROOT, thrice


@pytest.mark.parametrize(("age", "code"), [(0, 0), (-5, 0), (130, 1)])
async def test_health_follows_the_last_poll(tmp_path, age, code):
    path = tmp_path / "data" / ALIVE
    path.parent.mkdir()
    path.touch()
    os.utime(path, (time.time() - age,) * 2)
    result = await thrice("health")
    assert result.code == code and "last answered" in result.out


async def test_a_bot_that_never_polled_is_unhealthy(tmp_path):
    result = await thrice("health")
    assert result.code == 1 and "thrice run" in result.out and not (tmp_path / "data").exists()


def test_health_imports_no_heavy_library():
    script = "import sys, bot.cli, bot.launch, bot.setup.health; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True, check=True)
    assert not {"openai", "telegram", "matplotlib", "duckdb", "mcp"} & set(loaded.stdout.split())
