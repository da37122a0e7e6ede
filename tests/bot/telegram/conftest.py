import logging
import ssl

import pytest

from bot.telegram import service
from bot.telegram.inbound import grouping
from bot.telegram.outbound import rate_limits
from tests.bot.telegram.harness import COLLEAGUE, GROUP, OWNER, Thrice


@pytest.fixture
def pace(monkeypatch):
    """A module that tests the real pace overrides this."""
    for name in ("OVERALL_GAP", "CHAT_GAP", "GROUP_WINDOW"):
        monkeypatch.setattr(rate_limits, name, 0)
    monkeypatch.setattr(rate_limits, "YIELD_SECONDS", 0.001)
    monkeypatch.setattr(grouping, "QUIET_SECONDS", 0.05)
    monkeypatch.setattr(grouping, "COMMENT_SECONDS", 0)
    monkeypatch.setattr(service, "EXPIRY_SECONDS", 0.05)


@pytest.fixture
async def unstarted(tg, ai, configure, pace, tmp_path, caplog, monkeypatch):
    for loader in ("load_verify_locations", "set_default_verify_paths"):  # most of a start's time; the fakes use HTTP
        monkeypatch.setattr(ssl.SSLContext, loader, lambda *_, **__: None)
    configure(telegram_bot_token=tg.token, telegram_api_url=tg.url)
    configure(allowed_users=f"{OWNER},{COLLEAGUE}", allowed_chats=GROUP)
    bot = Thrice(tg, configure, tmp_path / "data")
    yield bot
    await bot.stop()
    print(tg.transcript())
    assert [call for call in tg.refused if "not modified" not in call.error] == []
    assert ai.refused == []
    records = [*caplog.get_records("setup"), *caplog.get_records("call"), *caplog.records]
    assert [logging.Formatter().format(record) for record in records if record.exc_info] == []


@pytest.fixture
async def bot(unstarted):
    await unstarted.start()
    return unstarted
