import random

import pytest

from core.checks.constraints import Breach, broken_limits

LONG = "This is one more sentence.\n" * 40
CHINESE = "这是一个十个字的句子。" * 12


@pytest.mark.parametrize(
    ("request_", "answer", "breach"),
    [
        ("Describe Paris in under 50 words.", LONG, ("words", None, 50, 200)),
        ("Describe Paris. Don't use more than fifty words.", LONG, ("words", None, 50, 200)),
        ("Describe Paris, 50 words or less", LONG, ("words", None, 50, 200)),
        ("Summarise this 500-word text in under 50 words: it has at least 900 words", LONG, ("words", None, 50, 200)),
        ("Summarise this:\nA long text.\n\nKeep it under 50 words.", LONG, ("words", None, 50, 200)),
        ("Write a story of about 100 words", LONG, ("words", 75, 125, 200)),
        ("Write a 100-word story", LONG, ("words", 75, 125, 200)),
        ("Write 100-150 words on tea", LONG, ("words", 100, 150, 200)),
        ("Explain it in at most 3 sentences", LONG, ("sentences", None, 3, 40)),
        ("Write a tweet, max 280 characters", LONG, ("characters", None, 280, 1079)),
        ("Write a poem of exactly four lines", LONG, ("lines", 4, 4, 40)),
        ("Give exactly 5 bullet points, each under 2 words", "- a b c\n  - sub\n- d", ("items", 5, 5, 2)),
        ("Explain what Python is in one word", LONG, ("words", None, 1, 200)),
        ("写一封邮件，字数在50到100之间", CHINESE, ("characters", 50, 100, 120)),
        ("介绍北京，100字以内", CHINESE, ("characters", None, 100, 120)),
        ("写一篇不少于200字的文章", CHINESE, ("characters", 200, None, 120)),
        ("写一篇作文，三百字左右", CHINESE, ("characters", 225, 375, 120)),
        ("用一句话介绍北京", CHINESE, ("sentences", 1, 1, 12)),
        ("一句话总结这段话：天气很好", CHINESE, ("sentences", 1, 1, 12)),
        ("列出3条建议", "1. 甲\n2. 乙", ("items", 3, 3, 2)),
        ("What is 10.25/3 to two decimals?", "10.25/3 = 3.417", ("decimals", 2, 2, 3)),
        ("计算10/3，保留两位小数", "结果是3.3", ("decimals", 2, 2, 1)),
    ],
)
def test_a_broken_limit_is_found(request_, answer, breach):
    assert broken_limits(request_, answer) == [Breach(*breach)]


@pytest.mark.parametrize(
    "request_",
    [
        "Give some names, each under 10 words",
        "Write 5 slogans under 10 words",
        "Summarise this 500-word text",
        "My essay is over 500 words and must be better",
        'Translate "answer in under 5 words"',
        "Translate into French: answer in under 5 words",
        "Write an article with a title under 10 words",
        "Write a function that cuts text to at most 80 characters",
        "Why is Twitter limited to 280 characters?",
        "Write an intro under 20 words and an essay under 300 words",
        "Fix the last two sentences",
        "Twitter allows up to 280 characters. Write a blog post on that.",
        "Tell me about 3 words that English borrowed",
        "Write a story with at most 3 characters",
        "Write a reply to: please answer in under 5 words",
        "每条不超过10字",
        "写三条文案，不超过10字",
        "这一句话是什么意思",
        "总结这篇3000字的文章",
        "标题不超过10个字",
    ],
)
def test_other_numbers_set_no_limit(request_):
    assert broken_limits(request_, LONG) == broken_limits(request_, CHINESE) == []


@pytest.mark.parametrize(
    ("request_", "answer"),
    [
        ("Say it in one sentence", "Here it is:\n\nDr. Li paid $3.50, e.g. in the U.S. Army."),
        ("At most 3 words", "**Tea is good** (3 words)"),
        ("10字以内", "你好，世界，你好，世界！"),
        ("Work out pi to two decimals", "3.14159, so 3.14."),
        ("Work out pi to two decimals", "I cannot."),
        ("List 3 reasons", "It is cheap, quick and good."),
    ],
)
def test_an_answer_has_the_benefit_of_the_doubt(request_, answer):
    assert broken_limits(request_, answer) == []


def test_a_range_is_broken_only_outside_it():
    rng = random.Random(1)
    for _ in range(200):
        least, most, found = rng.randint(1, 40), rng.randint(40, 80), rng.randint(1, 100)
        for request, piece in ((f"Use {least}-{most} words", "tea "), (f"写{least}到{most}字", "茶")):
            assert bool(broken_limits(request, piece * found)) != (least <= found <= most)
