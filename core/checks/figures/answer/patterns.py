"""Regular expressions, and parts of them, that help to tell figures from dates and names."""

from core.support.lazy import lazy_pattern

MONTH_NAME = r"(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sept?|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|ember|ober)?\b\.?"
DAY = r"(?:3[01]|[12]\d|0?[1-9])"
MONTH_NUMBER = r"(?:1[0-2]|0?[1-9])"
WEEKDAY = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\.?,?"
TO = r" ?(?:[-–—~～至到]|to|and) ?"  # between the ends of a range
SCALED = r" ?(?:[%万亿元]|美元|percent|[mb]illion|thousand)"  # after a number that is an amount
END = rf"(?!\d|[.,]\d|{SCALED})"  # the number ends here, and is no amount
BEFORE_SIZE = lazy_pattern(r"(?:[ *了$€£¥]|by|of)*")  # between a direction and the size of its change
COUNTED = lazy_pattern(  # after a number that counts things
    r"\** ?(?:(?:unit|item|piece|order|customer|user|employee|visitor|row|record|point|word|ticket|student|resident)s\b"
    r"|people|[多余]?[人个件台名家笔单次条份位辆套张本户字箱只倍])"
)
