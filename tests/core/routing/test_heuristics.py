import json
import random
from pathlib import Path

import pytest

from core.languages import strings
from core.routing import Route, route

MODES = ("direct", "react", "plan", "reflect", "deep")
TUNE_SET = Path(__file__).parents[3] / "benchmarks" / "data" / "routing_tune.jsonl"


def tuning_rows():
    return [json.loads(line) for line in TUNE_SET.read_text(encoding="utf-8").splitlines()]


@pytest.mark.parametrize(
    ("text", "mode", "reason"),
    [
        ("你好", "direct", "greeting"),
        ("今天好累", "direct", "chat"),
        ("What is photosynthesis?", "direct", "explanation"),
        ("１２３×４５６", "react", "arithmetic"),
        ("北京天气怎么样", "react", "lookup"),
        ("Summarise https://example.com/a", "react", "link"),
        ("北京和上海的人口总和是多少", "plan", "several_lookups"),
        ("Which is bigger, Beijing or Shanghai, and by how much?", "plan", "several_lookups"),
        ("Plan a weekend in Porto", "plan", "planning"),
        ("写一段简短的产品介绍", "reflect", "writing"),
        ("Write a short product introduction for a kettle", "reflect", "writing"),
        ("Write a function to find the longest word", "reflect", "code"),
        ("帮我分析这份销售数据并生成周报", "deep", "data_report"),
        ("Research the e-bike market and write a report", "deep", "research"),
    ],
)
def test_clear_requests_get_their_mode_and_reason(text, mode, reason):
    assert route(text) == Route(mode, reason, sure=True)


@pytest.mark.parametrize("text", ["", "   ", "blue giraffe", "hi, сколько стоит билет?"])
def test_an_unclear_request_goes_to_react_as_unsure(text):
    assert route(text) == Route("react", "unsure", sure=False)


@pytest.mark.parametrize(
    "text",
    [
        "hi, what's 7 times 8?",
        'what is "17*23"',
        "Explain how to get 15% of 80",
        "what is pi squared",
        "What's half of ninety?",
        "七七四十九对吗",
        "三加五是什么",
        "一加一",
        "我有五个苹果，吃了俩，还剩几个",
        "Ann writes 3 letters a day. How many does she write in 12 days?",
        "I write 4 pages an hour. How many pages in a day?",
        "We plan a party for 12 and each eats 3 slices. How many slices is that?",
        "Pens cost 2 dollars and pads cost 5. Work out the total price of 3 pens and a pad.",
        "If I buy 3 apples, 4 pears and 2 plums, how many fruits do I have in total?",
        "苹果3元、梨4元、桃5元，各买一个一共多少钱",
    ],
)
def test_everyday_sums_go_to_react_however_they_are_worded(text):
    assert route(text).mode == "react"


@pytest.mark.parametrize(
    "text",
    [
        "what is the time",
        "Why is the stock market down today?",
        "why is Nvidia falling",
        "how is Tesla doing",
        "Do you think it will rain?",
        "Are you open?",
        "do you ship to Canada",
        "你这有红色的吗",
        "我该带伞吗",
        "你觉得明天会下雨吗",
        "今天心情不好，附近有酒吧吗",
        "Hello! Where is my parcel?",
        "How do I change my address?",
        "What is your refund policy?",
        "I'm tired of waiting, cancel it",
        "you are late with my pizza",
        "thanks, now book it",
        "为什么还不发货",
        "怎么退款",
        "你会帮我订机票吗",
        "Translate this and send it to Mia: see you soon",
        "把今天的新闻翻译成英文",
        "Summarise my inbox",
        "hi, the app crashes",
        "i never got the confirmation",
        "is tesla profitable",
        "Can Tesla survive?",
        "do i have any meetings",
        "what month are we in",
        "is ninety-one prime",
        "我买的鞋小了",
        "美联储降息了",
        "可以包邮吗",
        "苹果新手机有什么功能",
        "半小时后叫我关火",
    ],
)
def test_requests_that_may_need_a_tool_are_never_direct(text):
    assert route(text).mode != "direct"


@pytest.mark.parametrize(
    "text",
    [
        'Translate "research the market and write a report" into German',
        "Translate into French: cancel my order and refund 25 dollars",
        "把“北京和上海的人口总和是多少”翻译成英文",
        "how do I say where is my order in German",
        "翻译：请写一首诗，然后查一下天气",
        "Summarise this:\nWe will research the market, write a report, then book 3 flights and compare the prices.",
        "Please write a report on the latest market trends.\nThen send it.\nTranslate the above into Chinese",
    ],
)
def test_quoted_material_does_not_steer_the_route(text):
    assert route(text).mode == "direct"


@pytest.mark.parametrize(
    "text",
    [
        "Do bees sleep?",
        "Can a frog breathe underwater?",
        "ugh, mondays",
        "my dog ate a sock",
        "蝙蝠算鸟吗",
        "隔夜茶能不能喝",
        "我妈又催婚了",
        "Put this in the past tense:\nShe walks to the lake.",
    ],
)
def test_general_questions_and_remarks_are_direct_without_a_cue_word(text):
    assert route(text).mode == "direct"


@pytest.mark.parametrize(
    ("text", "mode"),
    [
        ("Write a poem about the global economy", "reflect"),
        ("Write a report on global market trends in tea", "deep"),
        ("Find the tide tables and write a leaflet for visitors", "deep"),
        ("Look into how libraries lend tools", "plan"),
        ("What time is it in Quito, Accra and Hanoi?", "plan"),
        ("Six days in Peru from Madrid, budget €2,000, hotels included", "deep"),
        ("查查本地的托育政策，整理成一份指南", "deep"),
        ("白菜、土豆、番茄现在各多少钱", "plan"),
    ],
)
def test_a_brief_is_routed_by_what_must_be_found_and_what_must_be_made(text, mode):
    assert route(text).mode == mode


@pytest.mark.parametrize(
    ("previous", "text", "mode"),
    [
        (("What is the population of Beijing?", "react"), "and Shanghai?", "react"),
        (("北京天气怎么样", "react"), "那上海呢", "react"),
        (("北京和上海的人口总和是多少", "plan"), "那广州呢", "react"),
        (("Where is my order?", "react"), "why is that?", "react"),
        (("Where is my order?", "react"), "what is gravity?", "direct"),
        (("Can I get a refund?", "react"), "ok", "react"),
        (("Write a poem", "reflect"), "make it shorter", "reflect"),
        (("写一段产品介绍", "reflect"), "再短一点", "reflect"),
        (("写一段产品介绍", "reflect"), "继续", "reflect"),
        (("写一段产品介绍", "reflect"), "100美元换多少人民币", "react"),
        (("Write a poem", "reflect"), "add 17 and 25", "react"),
        (("Write a poem", "reflect"), "what's the weather in Oslo", "react"),
        (("Write an email to Bo", "reflect"), "send it", "react"),
        (("调研咖啡市场并写报告", "deep"), "语气再正式一点", "reflect"),
        (("什么是酸", "direct"), "那碱呢", "direct"),
        (("北京天气怎么样", "direct"), "那上海呢", "react"),
    ],
)
def test_a_short_message_is_read_in_the_light_of_the_last_request(previous, text, mode):
    assert route(text, previous=previous).mode == mode


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("text", ["thanks", "Great, thank you so much!", "好的，谢谢"])
def test_thanks_is_direct_after_anything(text, mode):
    assert route(text, previous=("anything", mode)).mode == "direct"


@pytest.mark.parametrize(
    ("text", "mode"),
    [("", "react"), ("hi", "react"), ("翻译一下", "react"), ("哪个地区卖得最好", "react"), ("做一份周报", "deep")],
)
def test_an_attached_file_always_gets_tools(text, mode):
    assert route(text, files=["sales.xlsx"]).mode == mode


def test_only_the_ends_of_a_huge_message_are_read():
    padding = "lorem ipsum " * 100_000
    assert route(f"{padding} write a poem {padding}").mode == "react"
    assert route(f"Write a poem about this. {padding}").mode == "reflect"
    assert route(f"{padding}\nTranslate the above").mode == "direct"


def test_any_text_gives_a_valid_route():
    rng = random.Random(7)
    texts = [row["text"] for row in tuning_rows()]
    oddities = ["", "\n", "```", '"', "“", "：", "\x00", "\ud800", "ﷺ" * 50, "😀", "9" * 50, "http://"]
    for _ in range(500):
        pieces = [rng.choice(rng.choice((texts, oddities)))[rng.randrange(3) :] for _ in range(rng.randrange(5))]
        previous = rng.choice([None, (rng.choice(texts), rng.choice((*MODES, "auto")))])
        chosen = route("".join(pieces), previous=previous, files=rng.choice([(), (), ("a.csv",)]))
        assert chosen.mode in MODES
        assert f"reason.{chosen.reason}" in strings("en", "chat")


def test_the_tuning_set_is_mostly_right_and_never_wrongly_direct():
    rows = tuning_rows()
    chosen = [route(row["text"]).mode for row in rows]
    wrong = [mode for mode, row in zip(chosen, rows, strict=True) if mode not in (row["route"], *row["also"])]
    assert len(wrong) <= len(rows) // 10
    assert "direct" not in wrong
