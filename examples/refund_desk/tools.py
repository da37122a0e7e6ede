"""A refund desk over made-up orders. An approved ticket becomes a file in ./refund_tickets. To start it:

uv run --env-file examples/refund_desk/desk.env thrice
"""

from decimal import Decimal
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, ValidationInfo

from core import ToolError, tool

TICKETS = Path("refund_tickets")
POLICY = Path(__file__).parent / "shared" / "refund-policy.md"
REFUND_DAYS = 30


class Order(NamedTuple):
    item: str
    paid: Decimal
    days_since_delivery: int
    final_sale: bool = False


ORDERS = {
    "A1001": Order("electric kettle", Decimal("39.90"), 6),
    "A1002": Order("desk lamp", Decimal("64.00"), 21),
    "A1003": Order("rain jacket", Decimal("120.00"), 47),
    "A1004": Order("gift card", Decimal("50.00"), 2, final_sale=True),
}


def known(order_id: str) -> str:
    order_id = order_id.strip(" #").upper()
    if order_id not in ORDERS:
        raise ValueError("there is no such order; ask the customer for the order id")
    return order_id


def within_policy(order_id: str) -> str:
    if ORDERS[order_id].final_sale:
        raise ValueError("a final sale is not refunded")
    if ORDERS[order_id].days_since_delivery > REFUND_DAYS:
        raise ValueError(f"it was delivered more than {REFUND_DAYS} days ago")
    return order_id


def at_most_paid(amount: float, earlier: ValidationInfo) -> float:
    for order_id in earlier.data.values():  # the one argument before this, unless it was refused
        paid, asked = ORDERS[order_id].paid, Decimal(str(amount))
        if not 0 < asked <= paid or asked != round(asked, 2):
            raise ValueError(f"it must be whole cents, from 0.01 to the {paid} that was paid")
    return amount


# Annotations are checked before an approval is asked for, so the owner never sees a ticket that breaks a rule.
OrderId = Annotated[str, AfterValidator(known)]
RefundableId = Annotated[OrderId, AfterValidator(within_policy)]
Amount = Annotated[float, AfterValidator(at_most_paid)]


@tool
def look_up_order(order_id: OrderId) -> str:
    """Look up an order by its id, and whether it can be refunded."""
    order = ORDERS[order_id]
    facts = f"Order {order_id}: {order.item}, paid {order.paid}, delivered {order.days_since_delivery} days ago."
    if (TICKETS / f"{order_id}.txt").exists():
        return f"{facts} It already has a refund ticket."
    try:
        within_policy(order_id)
    except ValueError as rule:
        return f"{facts} It cannot be refunded: {rule}."
    return f"{facts} It qualifies for a refund ticket, and none is filed yet."


@tool
def refund_policy() -> str:
    """Read the refund policy."""
    return POLICY.read_text(encoding="utf-8")


@tool(effect=True)
def file_ticket(order_id: RefundableId, amount: Amount, reason: str) -> str:
    """File a refund ticket."""
    TICKETS.mkdir(exist_ok=True)
    try:
        # What may change while an approval waits is checked here, in one step with the effect.
        with (TICKETS / f"{order_id}.txt").open("x", encoding="utf-8") as ticket:
            ticket.write(f"Order: {order_id} ({ORDERS[order_id].item})\nRefund: {amount:.2f}\nReason: {reason}\n")
    except FileExistsError:
        raise ToolError(f"Order {order_id} already has a refund ticket.") from None
    return f"The owner approved a refund of {amount:.2f} for order {order_id}, and the ticket is filed."
