"""Splitting text into words. Chinese has no spaces, so every pair of adjacent characters counts as a word."""

import re
import unicodedata

from core.text.chinese_variants import unify_chinese
from core.text.language import CJK

MAX_TEXT = 2000  # characters read of a request or a lesson

# Words that any request or lesson may hold; sharing one says nothing about the topic.
COMMON_ENGLISH = frozenset(
    """
    a about above add after again all also always am an and answer answers any are as ask asked at avoid be because
    been before being better both but by can could did do does doing don done each either ensure even ever every first
    for from get give given go good had has have he hello help her here hers hi him his how however if in include
    instead into is it its just keep know last let like ll make many may me mention more most much must my need needs
    never new next no not now of off ok okay on once one only or other our out over please provide question questions
    re really remember reply request requests right same say see she short should show so some state such sure take
    tell than thank thanks that the their them then there these they thing things think this those three time to today
    too try two under up us use used user using ve very want was way we well were what when where whether which while
    who whom why will with without would write writing yes yet you your
    """.split()
)
COMMON_CHINESE = re.compile(
    "为什么|怎么样|是不是|有没有|什么|怎么|怎样|如何|多少|哪些|哪个|一下|一个|一些|一份|一篇|一段|一封|一句|一首|这个|那个|这些|那些|"
    "可以|应该|需要|必须|不要|务必|记得|注意|确保|避免|没有|还是|或者|以及|但是|如果|因为|所以|然后|已经|时候|下次|以后|今天|现在|"
    "我们|你们|他们|你好|您好|谢谢|请问|帮忙|麻烦|告诉|知道|问题|回答|答案|用户|使用|进行|给出|等于|[的了是吗呢吧啊呀我你您他她它请帮把被这那就也很]"
)
# Words of their own, although they hold one of those characters.
NOT_COMMON = (
    "请假|请求|请示|请客|请款|请购|请柬|申请|邀请|聘请|宴请|的士|了解|酒吧|网吧|帮助|把手|被告|被动|被子|被保|植被|"
    "(?<![项题节科条栏账])目的|就业|就诊|就医|就餐|就职|就读|成就|吉他|他人"
)
COMMON_OR_NOT = re.compile(f"({NOT_COMMON})|{COMMON_CHINESE.pattern}")
WORD = re.compile(f"([{CJK}]+)|([^\\W_{CJK}]+)")


def normalize(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()


def search_form(text: str) -> str:
    """Return the text as the search indexes hold it: in one case, one width and one Chinese script."""
    return unify_chinese(normalize(text))


def letters(text: str) -> str:
    """Return only the letters and digits, in one case, for comparing names."""
    return "".join(filter(str.isalnum, text)).casefold()


def character_pairs(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(len(run) - 1)]


def words(text: str) -> list[str]:
    """Return the words in order, with repeats and numbers, but without the common ones."""
    found = []
    uncommon = COMMON_OR_NOT.sub(lambda match: match[1] or " ", search_form(text))
    for chinese, word in WORD.findall(uncommon):
        found += character_pairs(chinese)
        if len(word) > 1 and word not in COMMON_ENGLISH:
            found.append(word)
    return found


def terms(text: str) -> list[str]:
    """Return the distinct words at the start of the text, without numbers."""
    return list(dict.fromkeys(word for word in words(text[:MAX_TEXT]) if not word.isdigit()))


def name_in_words(name: str) -> str:
    """Return a name from code, such as order_id or orderId, as lower-case words."""
    return re.sub(r"[_-]+|(?<=[a-z])(?=[A-Z])", " ", name).lower().strip()
