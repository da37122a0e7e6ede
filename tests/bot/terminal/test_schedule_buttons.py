import pytest

from tests.command import thrice

pytestmark = pytest.mark.usefixtures("configure")


async def test_a_bare_hour_and_a_model_s_reading_are_settled_by_number(ai):
    ai.script("executor", "0 12 15 * *")
    lines = ["/schedule every Friday at 4:30 | Timesheet", "/2", "/schedule mid-month | Rent", "/1", "/schedules"]
    shown = (await thrice("chat", stdin="\n".join(lines))).out
    assert "[/1 04:30]  [/2 16:30]  [/3 Cancel]" in shown
    assert "1. Every Friday at 16:30 | Timesheet" in shown
    assert "2. On the 15th of every month at 12:00 | Rent" in shown
