"""The operations on two numbers that an answer may have done."""

FORMULAS = {
    "difference": "{0} − {1}",
    "sum": "{0} + {1}",
    "product": "{0} × {1}",
    "ratio": "{0} ÷ {1}",
    "share": "{0} ÷ {1}",
    "share of both": "{0} ÷ ({0} + {1})",
    "growth": "({0} − {1}) ÷ {1}",
    "margin": "({0} − {1}) ÷ {0}",
    "compound growth": "({0} ÷ {1})^(1 ÷ {2}) − 1",
    "raised": "{0} × (1 + {1})",
    "lowered": "{0} × (1 − {1})",
}
PERCENTAGES = {"share", "share of both", "growth", "compound growth", "margin"}  # always written with a percent sign
FRACTIONS = {*PERCENTAGES, "ratio"}


def work_out(operation: str, first: float, second: float) -> float | None:
    if operation == "difference":
        return first - second
    if operation == "sum":
        return first + second
    if operation == "product":
        return first * second
    if operation in ("raised", "lowered"):
        return first * (1 + second if operation == "raised" else 1 - second)
    divisor = first + second if operation == "share of both" else first if operation == "margin" else second
    if not divisor:
        return None
    return (first - second) / abs(divisor) if operation in ("growth", "margin") else first / divisor
