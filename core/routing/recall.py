"""The words by which a request refers to earlier talk, to how an answer was reached, or to today's date."""

from core.routing.instruction import read
from core.routing.patterns import any_of

MAX_HOW_WORDS = 12

_SPEAK = "say|tell|mention|ask|discuss|talk|decide|agree|recommend|suggest|give|settle|choose|pick|come up"
_SPOKE = "said|told|mentioned|asked|discussed|talked|decided|agreed|recommended|suggested|gave|settled|chose|picked"
_EARLIER = "上次|上回|上一次|之前|以前|先前|此前|早先|前几天|那天|昨天|前天|上周|上个月"
_TALK = "说|聊|问|提|讨论|告诉|推荐|建议|商量|给我|写的|算的|定的"

EARLIER_TALK = any_of(rf"""(?:did|didn't|have|had) (?:i|you|we) (?:\w+ )?(?:{_SPEAK}|{_SPOKE})
    (?:i|you|we)(?:'ve|'d| have| had)? (?:\w+ )?(?:{_SPOKE})|(?:we|i) (?:were|was) (?:talking|discussing)
    you (?:wrote|drafted|found|calculated|worked out|sent me)|(?:do|can) you (?:still )?(?:remember|recall)
    remind me (?:what|which|who|where|how)|(?:our|earlier|previous|last|past|old) (?:chat|conversation|discussion)s?
    (?:chat|conversation|our) history|search_history|last time we|from (?:last time|earlier|before|the other day)
    (?:{_EARLIER})[^,。?]{{0,6}}(?:{_TALK})|[我你]们?[^,。?]{{0,4}}(?:{_TALK})过|还记得|记不记得
    聊天记录|历史对话|对话记录|上[次回]的|上[次回]那""")

ASKS_HOW = any_of(r"""how(?: did|'d| have)? you (?:g[eo]t|work|calculat|comput|arriv|reach|c[ao]me|f(?:i|ou)nd)\w*
    how (?:was|were|is) (?:that|this|it|those|these) (?:\w+ )?(?:calculated|computed|worked out)
    where (?:did|does|do) (?:that|this|it|those|these) (?:\w+ )?come from|(?:query|queries|sql) (?:did )?you
    怎[么样](?:算|得|查)(?:出来?|到)?的|如何(?:算|得)出|哪[里儿]?来的|用的什么(?:查询|sql)""")

HOW_FOUND = any_of(rf"""{ASKS_HOW.pattern}
    how (?:did|do|was|were|is) (?:you|that|this|it|these|those)|how'd you|where .{{0,30}}from
    (?:which|what|the|your) (?:query|queries|sql|formula|calculation|source|sources)|show your work|based on
    怎[么样][算得查来]|如何[算得计]|哪[里儿]?来|依据|什么查询|查询语句|sql|计算过程|来源""")

RELATIVE_TIME = any_of(r"""today|tonight|tomorrow|yesterday|now|ago|overdue|so far|to date|ytd|how old
    (?:this|last|next|past|current) (?:\d+ )?(?:day|week|month|quarter|year)s?
    [今明昨前后][天日年]|去年|现在|目前|至今|[本这上下]个?(?:周|星期|月|季度)|[最]?近\S{1,3}[天周月年]|逾期|几岁""")

CALENDAR = any_of(r"""date|weekday|(?:what|which) day|days (?:until|till|since|to)|born|from (?:now|today)
    (?<![\d$,.])(?:19|20)\d\d(?!\d)|日期|几[号月]|星期几|周几|哪一?天|出生|距离?今|还有[几多]少?天""")


def asks_how_found(text: str) -> bool:
    """Whether a request only asks how an earlier answer was reached."""
    words = read(text)
    return words.has(ASKS_HOW) and words.length <= MAX_HOW_WORDS
