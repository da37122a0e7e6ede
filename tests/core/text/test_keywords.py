import pytest

from core.text.keywords import keywords


@pytest.mark.parametrize(
    "forms",
    [
        "invoice invoices invoiced invoicing",
        "ship ships shipped shipping shipment",
        "policy policies",
        "cancel cancelled canceled cancellation",
        "translate translating translation",
        "price prices pricing",
        "status statuses",
        "tax taxes",
        "menu menus",
        "meeting meetings",
    ],
)
def test_the_forms_of_a_word_are_one_key_word(forms):
    assert len(keywords(forms)) == 1
