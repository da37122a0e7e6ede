import json
import random
import re

import pytest

from bot.telegram.outbound.formatting import render, render_rich
from bot.telegram.outbound.formatting.grids import PHONE_COLUMNS
from bot.views.chat_message import Span
from core.text.language import display_width
from tests.bot.telegram.harness import prompt, styled, texts
from tests.fakes.telegram_rich import accept_rich

ANSWER = "## Sales\n\nUp **a lot**.\n\n| Region | Sales |\n|---|---|\n| East | 1,200 |\n| West | 80 |"


def rich(source):
    return render_rich([Span(source, "markdown")])


def table(header, row, count=5):
    return "\n".join([header, "---|---", *(row.replace("#", str(number)) for number in range(count))])


def test_headings_and_tables_become_blocks():
    heading, paragraph, grid = rich(ANSWER)["blocks"]
    assert heading == {"type": "heading", "size": 4, "text": "Sales"}
    assert paragraph == {"type": "paragraph", "text": ["Up ", {"type": "bold", "text": "a lot"}, "."]}
    assert grid["cells"][1][1] == {"text": "1,200", "align": "right", "valign": "top"}
    assert all(cell["is_header"] for cell in grid["cells"][0])


def test_a_models_text_stays_text():
    line = "$5 and $6 <b>x</b> <img src=a> @someone /stop [me](tg://user?id=1) 2*3*4"
    message = rich(f"# T\n{line}\n\n![cat](https://example.com/c.png) https://example.com/a.")
    link = {"type": "url", "text": "cat", "url": "https://example.com/c.png"}
    bare = {"type": "url", "text": "https://example.com/a", "url": "https://example.com/a"}
    assert [block["text"] for block in message["blocks"][1:]] == [line, [link, " ", bare, "."]]
    assert message["skip_entity_detection"]


@pytest.mark.parametrize(
    "source",
    ["Only **words**\n- and a list", table("a|" * 21, "1|" * 21), table("a|b", "1|2", 501), "# T\n" + "word " * 7000],
    ids=["no gain", "columns", "rows", "length"],
)
def test_what_gains_nothing_or_is_over_a_limit_is_not_rich(source):
    assert rich(source) is None


def test_any_markdown_is_accepted_and_keeps_its_words():
    chance = random.Random(1)
    pieces = ["\n", "\n\n", "# ", "> ", "- ", "**", "*", "`", "```", "~~", " | ", "\n|-|-|\n", "W", " W ", "😀", "  "]
    pieces += ["[W](https://example.com)", " https://example.com/a "]
    for _ in range(500):
        source = "# Title\n" + "".join(chance.choices(pieces, k=30))
        plain = "".join(part.text for part in render([Span(source, "markdown")]))
        text = accept_rich(json.loads(json.dumps(rich(source))))
        assert min(source.count("W"), plain.count("W")) <= text.count("W") <= source.count("W"), source


@pytest.mark.parametrize(
    ("source", "most_lines"),
    [
        (table("Region|Revenue|Share|Change", "North-East #|138,410|36.5%|+19.0%"), 7),
        (table("Region|Total revenue|Order count|Weekly change", "East #|138,410|365|+19.0%"), 8),
        (table("Product|Revenue|Share|Change", "Steel thermos flask #|138,410|36.5%|+19.0%"), 12),
        (table("产品|销售额|占比|环比", "不锈钢真空保温杯#号|138,410|36.5%|+19.0%"), 12),
        (table("Region|Jan|Feb|Mar|Apr|May|Jun", "East #|11,111|22,222|33,333|44,444|55,555|66,666"), 15),
    ],
)
def test_with_entities_a_table_fits_a_phone_and_loses_nothing(source, most_lines):
    [part] = render([Span(source, "markdown")])
    lines = part.text.split("\n")
    assert [entity["type"] for entity in part.entities] == ["pre"]
    assert len(lines) <= most_lines and max(map(display_width, lines)) <= PHONE_COLUMNS
    for word in set(re.findall(r"[!-{]+|[^|\s]", source)) - {"---"}:
        assert part.text.count(word) >= source.count(word), word


async def test_a_reply_to_a_rich_answer_finds_its_run_and_text(bot, ai):
    ai.script("executor", ANSWER, "Yes.")
    answer = await bot.say("/direct Sales?")
    assert answer.rich and answer.reply_to and "Trace" in answer.buttons
    await bot.say("/new")
    assert (await bot.say("/direct Is this right?", reply_to=answer)).rich is None
    assert "Up a lot.\nRegion | Sales\nEast | 1,200" in prompt(ai)
    assert "#1" in (await bot.say("/trace", reply_to=answer)).text


@pytest.mark.parametrize("refusal", [None, (404, "Not Found"), (400, "RICH_MESSAGE_CONTENT_REQUIRED")])
async def test_a_long_answer_is_one_rich_message_or_else_all_its_parts(bot, tg, ai, refusal):
    if refusal:
        tg.fail("sendRichMessage", *refusal)
    ai.script("executor", ANSWER + "".join(f"\n\nSome more words. {number}" for number in range(300)))
    await bot.say("/direct Sales?")
    await bot.restart()
    await bot.settled()
    assert [bool(sent.buttons) for sent in tg.messages()] == ([False, True] if refusal else [True])
    assert "".join(texts(tg)).count("Some more words.") == 300 and "1,200" in texts(tg)[0]


async def test_rich_messages_can_be_turned_off(unstarted, ai):
    await unstarted.start(rich_messages="false")
    ai.script("executor", ANSWER)
    answer = await unstarted.say("/direct Sales?")
    assert answer.rich is None and "East    1,200" in styled(answer, "pre")[0]
