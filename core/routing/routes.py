"""What the router answers, and the words that explain it on a card."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Route:
    """A mode, the code of its reason in `REASONS`, and whether the signals were clear."""

    mode: str
    reason: str
    sure: bool = True


# Code -> (English, Chinese).
REASONS: dict[str, tuple[str, str]] = {
    "greeting": ("a greeting or thanks", "问候或致谢"),
    "chat": ("just chatting", "闲聊"),
    "translation": ("a translation", "翻译"),
    "given_text": ("all in the text given", "原文已给出"),
    "explanation": ("general knowledge", "常识解答"),
    "arithmetic": ("numbers to work out", "需要计算"),
    "lookup": ("something to look up", "需要查询"),
    "action": ("a job for a tool", "需要用工具办理"),
    "for_later": ("something to keep for later", "需要记下或定时"),
    "link": ("a link to read", "需要读取链接"),
    "file": ("a file to read", "需要读取文件"),
    "unsure": ("tools at hand if needed", "按需使用工具"),
    "several_lookups": ("several look-ups to combine", "多项查询再汇总"),
    "several_steps": ("several steps", "需要分几步"),
    "planning": ("a plan with several parts", "需要统筹安排"),
    "writing": ("writing worth revising", "文稿值得打磨"),
    "code": ("code worth checking", "代码需要检查"),
    "revision": ("revising the last answer", "修改上一稿"),
    "research": ("research, then a write-up", "先调研再成稿"),
    "data_report": ("analysis, then a report", "先分析再写报告"),
    "table_report": ("a report on a table", "根据表格出报告"),
    "table_question": ("a question about a table", "查询表格"),
    "follow_up": ("follows the last request", "接着上一个问题"),
}
