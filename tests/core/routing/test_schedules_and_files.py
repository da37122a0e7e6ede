from dataclasses import replace

import pytest

from core.domain.records import Request
from core.routing import route
from core.tools.toolbox import Toolbox

ABOUT_SCHEDULES = """Cancel my morning reminder|what reminders do I have|list my schedules|Do I have any reminders set?
stop reminding me to drink water|turn off the daily weather|what's scheduled?|delete schedule 3|cancel the second one
I don't need the gym reminder anymore|show me my scheduled tasks|stop sending me the news every morning
move my 8am reminder to 9|when is my next reminder?
取消早上的提醒|我有哪些提醒|把喝水的提醒删了|别再提醒我了|查看定时任务
我设了几个闹钟|關掉每天的天氣推送|不用提醒我开会了|取消第二个|定时任务有哪些
do I have a reminder for Friday?|forget the reminder about mum|I no longer need the 7am alarm
你都会提醒我什么|我有提醒吗"""
OTHER = (
    "Hello|What is 2 + 2?|Cancel order 1234|Write a reminder email to Bob|取消订单|明天9点提醒我开会|Weather in Lyon"
)
TOOLS = {"list_schedules", "cancel_schedule"}


def offered(text, small, **fields):
    request = replace(Request(text=text, chat="1", user="1"), **fields)
    return {tool.name for tool in Toolbox().offered(request, small_model=small)} & TOOLS


@pytest.mark.parametrize("text", ABOUT_SCHEDULES.replace("\n", "|").split("|"))
def test_requests_about_schedules_get_the_tools(text):
    assert route(text).mode == "react"
    assert offered(text, True) == offered(text, False) == TOOLS
    assert not offered(text, False, schedule=1) and not offered(text, False, attended=False)


@pytest.mark.parametrize("text", OTHER.split("|"))
def test_other_requests_do_not(text):
    assert not offered(text, True) and not offered(text, False)


@pytest.mark.parametrize(
    "text",
    [
        "What door colour does my note give?",
        "Look up the shipping code in my note",
        "Does the letter mention a script?",
        "查一下我笔记里的门禁代码",
        "Give me the door colour from my note",
        "Read my note",
        "Translate page 3",
        "Translate the warranty terms into French",
        "How do you say the title of handbook in German?",
        "翻译第三页",
        "把最后一章翻译成英文",
    ],
)
@pytest.mark.parametrize("previous", [None, ("Summarise the whole thing", "react"), ("Hello", "direct")])
def test_a_request_about_a_stored_file_can_see_it(text, previous):
    assert route(text, stored=["handbook.pdf", "odd (name .txt"], previous=previous).mode == "react"


@pytest.mark.parametrize(
    ("text", "mode"),
    [
        ("Thanks!", "direct"),
        ('Translate "good morning" into French', "direct"),
        ("Translate this: the report on page 3 is late", "direct"),
        ("Write a poem from my notes", "reflect"),
    ],
)
def test_a_stored_file_does_not_draw_other_requests(text, mode):
    assert route(text, stored=["handbook.pdf"]).mode == mode
