import pytest

from core.review.scoring import is_correct


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("It is 17,700.", "17700"),
        ("17700", "17,700"),
        ("First 40, then 96.00", "96"),
        ("总共４６７１万人", "46710000"),
        ("46.71 million people", "4671万"),
        ("答案是-5", "-5"),
        ("The balance is −$5.", "-5"),
        ("It costs 12.5 dollars", "$12.50"),
        ("It grew by 12 %", "12%"),
        ("The capital is PARIS.", "Paris"),
        ("首都是北京。", "北京"),
        ("New  York", "new york"),
    ],
)
def test_the_same_value_counts_however_it_is_written(answer, expected):
    assert is_correct("?", answer, expected)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("960", "96"),
        ("9.6", "96"),
        ("96.5", "96"),
        ("-96", "96"),
        ("−96", "96"),
        ("96万", "96"),
        ("96, or rather 97", "96"),
        ("12% at first, but 15% in the end", "12%"),
        ("0.878", "0.88"),
        ("I cannot tell", "96"),
        ("", "0"),
        ("A comparison", "Paris"),
        ("anything", ""),
    ],
)
def test_a_near_miss_or_a_value_mentioned_on_the_way_does_not(answer, expected):
    assert not is_correct("?", answer, expected)


def test_numbers_repeated_from_the_question_are_passed_over():
    question = "Rent is 1,475 a month. How much is that over 12 months?"
    assert is_correct(question, "It is 17700 over 12 months.", "17700")
    assert not is_correct(question, "It is 17700 over 12 months.", "12")


def test_the_answer_may_be_a_number_of_the_question():
    assert is_correct("What is 16 divided by 4?", "16 / 4 = 4", "4")


def test_a_dash_between_numbers_is_no_sign():
    assert is_correct("?", "pages 3-5", "5")


@pytest.mark.parametrize(
    ("answer", "expected", "right"),
    [
        ("It is 42 [1].", "42", True),
        ("12 - 9 = 3", "3", True),
        ("There is no doubt: yes", "no", False),
        ("No, they are not.", "no", True),
        ("Not Paris, but Lyon", "Paris", False),
        ("不是", "是", False),
    ],
)
def test_citations_results_and_denials_are_read_as_a_person_would(answer, expected, right):
    assert is_correct("Of 12 pens, 3 are red and 9 blue", answer, expected) is right


PRICE = "A coat costs $80, less 15%, plus 8% tax. What is the price?"


@pytest.mark.parametrize(
    "answer",
    [
        "The price is $73.44: the discount takes it to $68, and tax adds $5.44",
        "The price is **$73.44**. The discount takes it to $68, and tax adds $5.44.",
        "$73.44 (the discounted price is $68 and the tax is $5.44)",
        "It is 73.44, because 80 × 0.85 = 68 and 68 × 0.08 = 5.44",
        "Answer: 73.44\n\n- Discounted to 68\n- Tax adds 5.44",
        "价格是73.44元：打折后68元，税5.44元。",
        "The discounted price is $68: take off $12, and 68 × 1.08 = 73.44",
    ],
)
def test_the_result_may_come_before_the_working(answer):
    assert is_correct(PRICE, answer, "73.44")


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("The price is $73.44: the discount takes it to $68, and tax adds $5.44", "68"),
        ("The price is $73.44: the discount takes it to $68, and tax adds $5.44", "5.44"),
        ("The discount takes it to $68. Tax adds $5.44, for $73.44.", "68"),
        ("The discounted price is $68. With tax it is $73.44.", "68"),
        ("It is $68 (after the discount), and with tax it is $73.44", "68"),
        ("It is $68: take off $12, so the total with tax is $73.44", "68"),
        ("80 × 0.85 = 68. With tax, 73.44", "68"),
        ("The price is 73.44. Actually, make that 75.", "73.44"),
        ("Step 1: take off 12", "1"),
        ("折后是68元。所以加税后73.44元。", "68"),
    ],
)
def test_a_number_of_the_working_is_not_the_result(answer, expected):
    assert not is_correct(PRICE, answer, expected)


def test_expected_text_that_holds_digits_is_text():
    assert is_correct("?", "编号是18102218A21094号，共3件。", "18102218A21094号")
    assert not is_correct("?", "编号是18102218B21094号。", "18102218A21094号")
