import os

import pytest

from bot.settings import Settings
from tests.fakes.openai_server import FakeOpenAI
from tests.fakes.telegram import FakeTelegram
from tests.shop import Shop

ROLES = ("executor", "planner", "replanner", "evaluator", "reflector")


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch, tmp_path):
    """No test sees the developer's settings, `.env` or data."""
    for name in list(os.environ):
        if name.lower() in Settings.model_fields or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("DATA_DIR", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
async def ai():
    async with FakeOpenAI() as server:
        yield server


@pytest.fixture
async def tg():
    async with FakeTelegram() as server:
        yield server


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path)


@pytest.fixture
def configure(monkeypatch, ai, shop):
    """Settings as a user gives them, in the environment. Each role's model is named after the role."""

    def configure(**settings):
        for name, value in settings.items():
            monkeypatch.setenv(name.upper(), str(value))

    configure(openai_base_url=ai.url, openai_api_key=ai.key, tool_files=shop.file, timezone="UTC")
    configure(**{f"model_{role}": role for role in ROLES})
    return configure
