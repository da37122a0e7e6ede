"""Gives one form to the ways of writing or encoding a Chinese character, so that a search finds them all.

Characters are converted one by one, never by phrase, so a query and a passage agree whatever surrounds the word. The
stored search indexes depend on the result, so a change here needs a migration that rebuilds them.
"""

import re
from functools import cache
from typing import TYPE_CHECKING

from core.text.language import CHINESE

if TYPE_CHECKING:
    from opencc import OpenCC

# Each pair is a character and the one that it stands for. NFKC does this for the Kangxi radicals, but not for these.
RADICALS = """
    ⺁厂 ⺇几 ⺊卜 ⺌小 ⺍小 ⺎兀 ⺐尢 ⺒巳 ⺓幺 ⺛旡 ⺜日 ⺝月 ⺞歹 ⺠民 ⺧牛 ⺩王 ⺫目 ⺬示 ⺮竹 ⺶羊 ⺼肉
    ⺽臼 ⻁虎 ⻂衣 ⻃西 ⻄西 ⻅见 ⻆角 ⻇角 ⻉贝 ⻊足 ⻋车 ⻑长 ⻒长 ⻓长 ⻔门 ⻗雨 ⻘青 ⻙韦 ⻚页 ⻛风 ⻜飞
    ⻝食 ⻡首 ⻢马 ⻣骨 ⻤鬼 ⻥鱼 ⻦鸟 ⻧卤 ⻨麦 ⻩黄 ⻪黾 ⻫齐 ⻬齐 ⻭齿 ⻮齿 ⻯龙 ⻰龙 ⻱龟 ⻲龟
"""
VARIANTS = "著着 帐账 妳你 靑青 襾西 苧苎"  # OpenCC leaves these, but people write them for the same words
INVISIBLE = re.compile("[\u200b\ufe00-\ufe0f\U000e0100-\U000e01ef]")  # a break hint, and selectors of a glyph's shape


class _Forms(dict[int, str]):
    """A table for str.translate, which looks each character up when it first meets it."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if CHINESE.match(character):
            character = _converter().convert(character)
        self[code] = "" if INVISIBLE.match(character) else _LISTED.get(character, character)
        return self[code]


_LISTED = {pair[0]: pair[1] for pair in f"{RADICALS} {VARIANTS}".split()}
_FORMS = _Forms()


def unify_chinese(text: str) -> str:
    """Return NFKC text in simplified characters. It is for comparing only: some words come out misspelt."""
    return text if text.isascii() else text.translate(_FORMS)


@cache
def _converter() -> "OpenCC":
    from opencc import OpenCC

    # Hong Kong's table covers the traditional characters in general. Taiwan's would turn the 么 of 什么 into 幺.
    return OpenCC("hk2s", include_tofu_risk_dictionaries=False)
