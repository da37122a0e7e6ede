import json
import random
import re

import pytest
from telegram import Bot, MessageEntity

from bot.telegram.outbound.formatting import MessagePart, render
from bot.telegram.outbound.formatting.spans import MAX_MARKDOWN
from bot.views.chat_message import Span
from tests.fakes.telegram import FakeTelegram
from tests.fakes.telegram_rules import accept_text

FAMILY = "👨‍👩‍👧‍👦"


def rendered(*spans):
    """The parts, each checked to be one that Telegram would store unchanged."""
    parts = render(spans)
    for part in parts:
        entities = json.loads(json.dumps(part.entities))
        assert len(part.text.encode("utf-16-le")) <= 2 * 4096
        assert accept_text({"text": part.text, "entities": entities}) == (part.text, entities)
    return parts


def markdown(source):
    return rendered(Span(source, "markdown"))


def styles(*parts):
    return [(entity["type"], covered(part, entity)) for part in parts for entity in part.entities]


def covered(part, entity):
    return part.text.encode("utf-16-le")[2 * entity["offset"] :][: 2 * entity["length"]].decode("utf-16-le")


def squeezed(parts):
    return "".join("".join(part.text.split()) for part in parts)


@pytest.mark.parametrize(
    "source",
    [
        "set max_steps to 5",
        "2*3*4",
        "2 * 3 * 4",
        "2**10 and 3**4",
        "(a+b)*(c+d)*(e+f) and (a+b)**2 + (c+d)**2",
        "体积 = 长*宽*高",
        "List<String> and a<br>b <https://example.com>",
        "__init__.py, __name__ and _private_",
        "snake_case_name",
        "*args, **kwargs",
        "f(*args,**kwargs), {**a,**b} and (*p)*(*q)",
        "SELECT COUNT(*), SUM(*) and '*' or '*'",
        "*.py,*.txt and src/**/*.py and **/build/**",
        "/*note*/ x^* + y^* 138****1234",
        r"C:\Users\_x\*",
        r"\(x\) \[y\] \*z\* \\server\share",
        "&amp; &#35; &copy;",
        "$5 and $6",
        "~5 to ~6, 好的~~谢谢~~",
        "#hashtag\n#\n#1",
        "3. three\n4. four",
        "1. one\n1. one again\n7) seven\n007. bond",
        "2024. A year",
        "See [1].\n\n[1]: source\n[2]: https://example.com",
        "Code:\n\n    # comment\n    - a **b**\n\tx = `y`",
        "one\n  two  \nthree\\\nfour\n\n\n\nfive",
        "Title\n=====",
        ">= 5\n>>> print(1)",
        "12\n+ 30\n* * *",
        "handlers[0]() and table[key](arg)",
        "a | b\nc | d",
        "an **unpaired marker and a ` too",
        "```",
    ],
)
def test_text_that_only_looks_like_markup_survives(source):
    assert markdown(source) == [MessagePart(source, ())]


@pytest.mark.parametrize(
    ("source", "text", "expected"),
    [
        ("**结论：**销量上升", "结论：销量上升", [("bold", "结论：")]),
        ("他说**“好”**了，增长**20%**，**注：**2024年", "他说“好”了，增长20%，注：2024年", ["“好”", "20%", "注："]),
        ("用Python**很好**，**A**和**B**", "用Python很好，A和B", ["很好", "A", "B"]),
        (
            "**Note:**text, **2*3**, **a**/**b**, **/help**",
            "Note:text, 2*3, a/b, /help",
            ["Note:", "2*3", "a", "b", "/help"],
        ),
        ("😀 *it* ~~old~~ `a*b*`", "😀 it old a*b*", [("italic", "it"), ("strikethrough", "old"), ("code", "a*b*")]),
        ("**a *b***", "a b", ["a b", ("italic", "b")]),
        ("## Using **C#**\ntext\n\n---", "Using C#\ntext\n\n———", ["Using C#"]),
        ("- a\n  * **b**\n+ c", "• a\n  • b\n• c", ["b"]),
        ("> a\n> - b\n> > c\n\nd", "a\n• b\n> c\n\nd", [("blockquote", "a\n• b\n> c")]),
        ("1. Run:\n   ```\n   a\n     b\n   ```\n2. Done", "1. Run:\na\n  b\n2. Done", [("pre", "a\n  b")]),
        ("a\n> b\nc\n- > 5", "a\nb\nc\n• > 5", [("blockquote", "b")]),
        ("- ```\n  a\n  ```", "•\na", [("pre", "a")]),
        ("Say\n```hello", "Say\nhello", []),
        ("```py title=x\n**cut off", "py title=x\n**cut off", [("pre", "**cut off")]),
        ("[`a`](https://example.com 'tip')", "a (tip)", [("text_link", "a")]),
        ("![cat](https://example.com/c.png)", "cat", [("text_link", "cat")]),
        ("![](https://example.com)", "https://example.com", [("text_link", "https://example.com")]),
    ],
)
def test_markup_becomes_entities(source, text, expected):
    [part] = markdown(source)
    assert part.text == text
    assert styles(part) == [("bold", style) if isinstance(style, str) else style for style in expected]


def test_fences_keep_their_language_and_links_their_address():
    [part] = markdown("```c++\nx\n```\n[wiki](https://example.com/a_(b)?q=字&r=1)")
    assert part.entities == (
        {"type": "pre", "offset": 0, "length": 1, "language": "c++"},
        {"type": "text_link", "offset": 2, "length": 4, "url": "https://example.com/a_(b)?q=%E5%AD%97&r=1"},
    )


@pytest.mark.parametrize(
    "address",
    [
        "#part",
        "docs/a.md",
        "javascript:alert(1)",
        "tg://user?id=1",
        "http://localhost:8000",
        "https://",
        "https://a..com",
        "https://999.1.1.1",
        "https://example.com:99999",
        "https://bank.com@example.com",
        pytest.param("https://example.com/" + "a" * 3000, id="long"),
    ],
)
def test_an_address_that_cannot_be_linked_stays_visible(address):
    assert markdown(f"[here]({address})") == [MessagePart(f"[here]({address})", ())]


def test_only_markdown_spans_are_parsed():
    literal = ("plain", "bold", "italic", "code", "pre", "fold")
    [part] = rendered(*(Span("**😀**\n", style) for style in literal), Span("**x**", "markdown"))
    assert part.text == "**😀**\n" * 6 + "x"
    kinds = ["bold", "italic", "code", "pre", "expandable_blockquote"]
    assert styles(part) == [(kind, "**😀**\n") for kind in kinds] + [("bold", "x")]


def test_a_narrow_table_is_aligned_by_display_width():
    [part] = markdown("| 城市 | Qty | Note |\n|---|--:|---|\n| 北京市 | 5 | **ok** |\n| Rome | 1200 |\nafter")
    table = "城市     Qty  Note\n------  ----  ----\n北京市     5  ok\nRome    1200"
    assert (part.text, styles(part)) == (f"{table}\nafter", [("pre", table)])


def test_a_wide_table_becomes_a_line_per_row_and_keeps_extra_cells():
    long = "much too long for the screen of a phone, even when it is wrapped to two lines"
    [part] = markdown(f"Name | Note\n--- | ---\nAda | {long}\n`a|b` | c\\|d | extra")
    assert part.text == f"Name: Ada · Note: {long}\nName: a|b · Note: c|d · extra"


def test_a_link_in_a_narrow_table_is_kept():
    assert ("text_link", "b") in styles(*markdown("| a |\n|---|\n| [b](https://example.com) |"))


@pytest.mark.parametrize("text", ["", " \n\t", "\u200b\u3000"])
def test_blank_text_makes_no_message(text):
    assert rendered(Span(text, "markdown"), Span(text, "bold")) == []


def test_entities_allow_for_trimmed_whitespace():
    [part] = rendered(Span("\n ", "code"), Span("  a", "bold"), Span(" b \n", "italic"))
    assert (part.text, styles(part)) == ("a b", [("bold", "a"), ("italic", " b")])


def test_unsendable_characters_are_replaced():
    assert markdown("a\0b\ud83dc\r\n\ud83d\ude00") == [MessagePart("a\ufffdb\ufffdc\n😀", ())]


@pytest.mark.parametrize(
    ("piece", "separator"),
    [
        ("A line.\nAnd more. Yes", "\n\n"),
        ("A line. And more", "\n"),
        ("Some more words.", " "),
        ("销量，上升了。", ""),
        ("words", " "),
    ],
)
def test_long_text_is_cut_at_the_best_break(piece, separator):
    source = separator.join([piece] * (9000 // len(piece + separator)))
    parts = markdown(source)
    assert len(parts) == 3
    assert separator.join(part.text for part in parts) == source
    assert all(part.text.endswith(piece) for part in parts)


@pytest.mark.parametrize(
    ("text", "count"),
    [("." * 4000, 1), ("x" * 4096, 1), ("x" * 4097, 2), ("😀" * 3000, 2)],
    ids=["marks", "full", "over", "emoji"],
)
def test_parts_are_sized_in_utf16_units(text, count):
    parts = markdown(text)
    assert (len(parts), squeezed(parts)) == (count, text)


@pytest.mark.parametrize("cluster", ["😀", FAMILY, "👍🏽", "🇨🇳", "e\u0301", "1\ufe0f\u20e3"])
@pytest.mark.parametrize("lead", range(4))
def test_a_cut_never_falls_inside_what_is_drawn_as_one_character(cluster, lead):
    parts = markdown("x" * lead + cluster * 2100)
    assert "".join(part.text.replace(cluster, "") for part in parts) == "x" * lead


def test_code_continues_across_parts_with_its_indentation():
    code = "\n".join(f"def f{number}():\n    x = 1\n    return x" for number in range(300))
    parts = markdown(f"```python\n{code}\n```")
    assert "\n".join(part.text for part in parts) == code
    assert styles(*parts) == [("pre", part.text) for part in parts]
    assert {part.entities[0]["language"] for part in parts} == {"python"}


def test_many_entities_or_long_addresses_make_more_parts():
    assert styles(*markdown("**b** " * 250)) == [("bold", "b")] * 250
    assert styles(*markdown(f"[a](https://example.com/{'x' * 900}) " * 30)) == [("text_link", "a")] * 30


@pytest.mark.parametrize("unit", ["*", "[", "![", "`", "[a](", "*a ", "|", "~"])
@pytest.mark.parametrize("size", [MAX_MARKDOWN // 4, 200_000])
def test_floods_of_markup_lose_nothing(unit, size):
    source = "x" + unit * (size // len(unit))
    assert squeezed(markdown(source)) == source.replace(" ", "")


@pytest.mark.parametrize(
    "source",
    [
        "> " * 2000 + "core",
        "- " * 2000 + "core",
        "".join(f"{'  ' * depth}- a\n" for depth in range(60)) + " " * 120 + "core",
        "*a **b " * 500 + "core" + " b** a*" * 500,
        "[" * 500 + "core" + "](https://example.com)" * 500,
        "|" + "h" * 5000 + "|\n|-|\n" + "|a\n" * 3000 + "|core",
    ],
    ids=["quotes", "bullets", "indents", "emphasis", "links", "labels"],
)
def test_deep_nesting_keeps_its_text_and_its_size(source):
    text = squeezed(markdown(source))
    assert "core" in text
    assert len(text) <= len(source)


def test_markdown_beyond_the_limit_is_sent_plain():
    parts = markdown("**a** " + "x" * MAX_MARKDOWN)
    assert parts[0].text.startswith("**a**")
    assert styles(*parts) == []


MARKUP = [
    "*",
    "**",
    "***",
    "~~",
    "_",
    "`",
    "\n```\n",
    "[",
    "]",
    "(",
    ")",
    "![",
    "](https://example.com)",
    "\\",
    "<",
    "&",
]
LAYOUT = [" ", " ", "\n", "\n\n", "\n> ", "\n- ", "\n# ", "\n    ", "\t", "|", "\n|-|-|\n", "\n1. ", "：", FAMILY]


@pytest.mark.parametrize("seed", range(10))
def test_random_markdown_is_accepted_and_keeps_every_word(seed):
    chance = random.Random(seed)
    for size in [30] * 60 + [2000]:
        source = "".join(chance.choice([*MARKUP, *LAYOUT, *[f"词{index}语"] * 12]) for index in range(size))
        words = re.compile(r"词\d+语")
        assert set(words.findall(squeezed(markdown(source)))) == set(words.findall(source))


@pytest.mark.parametrize("seed", range(10))
def test_random_spans_keep_every_character_in_its_style(seed):
    chance = random.Random(seed)
    spans = [
        Span(
            "".join(chance.choices("ab 字😀\n*", k=chance.choice([0, 1, 3, 9, longest]))),
            chance.choice(["plain", "bold", "pre"]),
        )
        for longest in [chance.choice([5, 5000])] * 10 + [5] * 400
    ]
    parts = rendered(*spans)
    assert squeezed(parts) == squeezed(spans)
    for style in ("bold", "pre"):
        shown = [Span(text) for kind, text in styles(*parts) if kind == style]
        assert squeezed(shown) == squeezed(span for span in spans if span.style == style)


async def test_parts_arrive_unchanged_through_the_real_client(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    section = f"# 标题 {FAMILY}\n**结论：**好 [a](https://example.com)\n> `q`\n\n```py\nx\n```\n|a|b|\n|-|-|\n|1|2|\n\n"
    parts = render([Span(section * 150, "markdown"), Span("\ud83d\0" + "😀" * 3000, "fold")])
    async with FakeTelegram() as tg, Bot(tg.token, base_url=f"{tg.url}/bot") as bot:
        for part in parts:
            await bot.send_message(1, part.text, entities=[MessageEntity(**entity) for entity in part.entities])
    assert [MessagePart(sent.text, tuple(sent.entities)) for sent in tg.messages()] == parts
