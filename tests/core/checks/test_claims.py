import random

import pytest

from core.checks.claims import claims_success

CLAIMS = [
    "Your refund has been processed.",
    "Done!",
    "All done, anything else?",
    "I've sent the email to Ann.",
    "Refund issued for order A1001.",
    "The refund of $20.50 was successful.",
    "Your booking is confirmed. If it fails to arrive, tell me.",
    "Sorry for the wait, your order has now been cancelled.",
    "The file was saved without errors.",
    "已为您退款",
    "发送成功",
    "好的，已经帮您取消了订单。如有问题请联系我。",
    "没问题，搞定！",
]


@pytest.mark.parametrize("answer", CLAIMS)
def test_saying_it_was_done_is_a_claim(answer):
    assert claims_success(answer)


@pytest.mark.parametrize(
    "answer",
    [
        "",
        "I couldn't process the refund.",
        "The refund has not been processed.",
        "Once it has been processed you will get an email.",
        "Has it been sent successfully?",
        "The tower was completed in 1889.",
        "Paris is the capital of France.",
        "Shall I try again?",
        "The payment service is down, so nothing was sent.",
        "退款未成功，请稍后再试。",
        "退款成功后会通知您。",
        "请确认是否已发送。",
        "北京今天晴。",
    ],
)
def test_admitting_or_claiming_nothing_is_not(answer):
    assert not claims_success(answer)


def test_owning_up_anywhere_clears_any_claim():
    rng = random.Random(1)
    for _ in range(100):
        sentences = [
            *rng.sample(CLAIMS, 2),
            rng.choice(["But the email failed.", "I wasn’t able to.", "但是发送失败。"]),
        ]
        rng.shuffle(sentences)
        assert not claims_success("\n".join(sentences))
