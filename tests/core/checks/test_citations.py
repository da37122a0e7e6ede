import random

import pytest

from core.checks.citations import addresses, unfounded_citations

TEXTS = ["1. Title https://www.example.com/a/b?x=1 and https://zh.wikipedia.org/wiki/%E5%8C%97%E4%BA%AC", "sales.csv"]
PASSAGES = {("report.pdf", 3), ("report.pdf", 4), ("notes.md", 0), ("Annual Plan (2).pdf", 7), ("年度报告.pdf", 2)}


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("See https://a.com/x.", ["https://a.com/x"]),
        ("见https://a.com/x，以及http://b.cn/y了解。", ["https://a.com/x", "http://b.cn/y"]),
        ("[a](https://a.com/x_(y)), (https://b.com)", ["https://a.com/x_(y)", "https://b.com"]),
        ("[https://a.com](https://b.com)[c](https://c.com)", ["https://a.com", "https://b.com", "https://c.com"]),
        (
            '**https://a.com/wiki/北京** <https://b.com> "https://c.com"',
            ["https://a.com/wiki/北京", "https://b.com", "https://c.com"],
        ),
        ("https:// and https://...", []),
    ],
)
def test_an_address_ends_where_the_sentence_goes_on(text, found):
    assert addresses(text) == found


@pytest.mark.parametrize(
    "answer",
    [
        "https://www.example.com/a/b?x=1#top, https://example.com/a/b. https://example.com/",
        "https://zh.wikipedia.org/wiki/北京/。",
        "[report.pdf, p. 3] (Report.pdf, page 4) [report.pdf, pp. 3-4] [notes.md] [sales.csv]",
        "[Annual Plan (2).pdf, p. 7] [Source: report.pdf, p. 3; notes.md]",
        "《年度报告.pdf》第2页，根据年度报告.pdf第2页，【来源：年度报告.pdf，第2页】",
        "Edit README.md (or setup.txt), use `a[2]`, b[3][4], [1, 2, 3] and `curl https://other.org`.",
        "As found [1] and [2].\n\n[2] Smith, 2020",
        "As found [2].\n\nReferences\n2. Smith, 2020",
        "[other.pdf](https://example.com)",
    ],
)
def test_what_exists_or_is_no_citation_passes(answer):
    assert unfounded_citations(answer, TEXTS, PASSAGES) == []


@pytest.mark.parametrize(
    "citation",
    [
        "https://example.com/a/c",
        "https://example.com/a",
        "https://ample.com",
        "[report.pdf, p. 5]",
        "[report.pdf, pp. 4-6]",
        "[other.md]",
        "[my_report.pdf, p. 3]",
        "(other file.pdf, page 3)",
        "《年度报告.pdf》第3页",
        "[7]",
    ],
)
def test_what_does_not_exist_is_named_once(citation):
    assert unfounded_citations(f"It is so {citation}. Again {citation}.", TEXTS, PASSAGES) == [citation]


def test_nothing_copied_from_a_text_is_unfounded():
    rng = random.Random(1)
    pieces = [*"[]()《》，。 \n/#.3页第a中", "https://", "a.com", "x.pdf", ", p. 2", "%20", "[2]", "www."]
    for _ in range(2000):
        text = "".join(rng.choices(pieces, k=rng.randint(1, 10)))
        assert all(address in text for address in addresses(text))
        assert unfounded_citations(text, [text], ()) == [], text
