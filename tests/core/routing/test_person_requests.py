import pytest

from core.routing.person_requests import asks_for_person


@pytest.mark.parametrize("text", ["Let me talk to a real person.", "I'd like to speak with your manager", "转人工"])
def test_a_plain_wish_for_a_person_is_recognised(text):
    assert asks_for_person(text)


@pytest.mark.parametrize(
    "text",
    [
        "How can I talk to someone who is grieving?",
        "I need to talk to my manager first",
        "不用转人工",
        "我想找人工智能的书",
    ],
)
def test_other_talk_of_people_is_left_to_the_model(text):
    assert not asks_for_person(text)
