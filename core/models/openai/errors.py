"""Reads an endpoint's errors. Providers agree on neither status nor code, so their wording decides much."""

import json
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from itertools import combinations

from core.domain.messages import Json
from core.models.backend import Fault
from core.models.openai.request_body import CAP_FIELDS, EXTENSIONS, OPTIONAL_PARAMETERS, RETURNED_FIELDS, Quirks

MAX_WORDS = 20_000  # characters of an error that are looked at
MIN_OUTPUT_LIMIT = 512  # a smaller number in an error is a status code or the lower end of a range

_CREDIT = re.compile(
    r"insufficient[ _](user_)?(quota|balance|credit|funds)|credit balance|balance is insufficient|arrearage"
    r"|billing_(hard_limit|not_active)|余额不足|额度不足|额度已用尽|欠费"
)
_KEY = re.compile(r"(invalid|incorrect|missing)[ _](x-)?api[ _-]?key|api[ _]key[ _](not valid|invalid|expired)")
_OVERFLOW = re.compile(
    r"context_length_exceeded|exceed_context_size|maximum (context|prompt|model) length|range of input length"
    r"|(exceed|greater than|longer than|overflows).{0,40}context (size|length|window|limit)"
    r"|context (size|length|window).{0,20}exceeded|(prompt|input) (is )?too long|input token count.{0,40}exceeds"
    r"|reduce the length of the messages|exceeded model token limit|tokens \+ `max_new_tokens`"
)
_STATED_WINDOW = re.compile(
    r"(?:(?:maximum (?:context|model) length|context (?:size|window|limit))(?: is| of)?|must be <=) \(?(\d[\d,]{2,9})"
    r"|input length should be \[1, ?(\d{3,9})|tokens > (\d{3,9})"
)
_OUTPUT_CAP = re.compile(r"max[_ ]?(completion_|new_|output[_ ]?)?tokens")
_TOO_LARGE = re.compile(
    r"too (large|big|high)|at most|less than|greater than|exceed|range|between|maximum|[<>≤]|范围|超过"
)
_TOOLS = r"(tools|tool[ _](use|choice|call(s|ing)?)|function[ _]call(s|ing)?)\b"
_NO_TOOLS = re.compile(
    rf"(not support(ed)?|n't support|no endpoints found that support)( for| the)? \W?{_TOOLS}"
    rf"|(unsupported|unrecognized|unknown) (param(eter)?|field|request argument supplied)\W+{_TOOLS}"
    rf"|\b{_TOOLS}\W?( with \w+)? ((is|are) )?(currently )?(not (supported|enabled)|unsupported)"
    r"|enable-auto-tool-choice|--jinja|cannot use tools with stream|不支持.{0,6}(工具|函数)调用"
)
_UNKNOWN_MODEL = re.compile(
    r"model_?not_?found|deploymentnotfound|(invalid|unknown|no such|not a valid) model|no endpoints found for"
    r"|(?<![/\w])models?\b.{0,120}(not found|not exist|decommissioned)|模型不存在"
)
_RATE = re.compile(r"rate[ _-]?limit|too many requests")
_UNSUPPORTED = re.compile(r"unsupported|not support")
_DEMAND = re.compile(r"must be passed back|missing|is required|must be preserved")
_ALIASES = {
    "include_usage": "stream_options",
    "stop_sequences": "stop",
    "thought_signature": "extra_content",
    "json_schema": "response_format",
    "enable_thinking": "chat_template_kwargs",
}
_RETRY_IN = re.compile(r"(?:retry|try again) in (\d+(?:\.\d+)?)s")


class EndpointError(Exception):
    """A failed attempt. Its words can quote a secret, so it is never raised beyond the backend."""

    def __init__(self, fault: Fault, detail: str, *, words: str = "", wait: float = 0, status: int = 0) -> None:
        super().__init__(fault)
        self.fault: Fault = fault
        self.detail = detail
        self.words = words  # all that the endpoint said, in lower case
        self.wait = wait  # the seconds that it asked for
        self.status = status  # 0 if the endpoint sent no error


def classify(status: int, text: str, headers: Mapping[str, str] | None = None) -> EndpointError:
    page = text.lstrip().startswith("<")
    body: object = "a web page, not an API reply" if page else text
    with suppress(ValueError, RecursionError):
        body = json.loads(text)
    if status == 200:
        # A failure after the headers were sent may carry its real status inside.
        inner = (str(code) for code in _values(body, ("error", "code", "status")))
        status = next((int(code) for code in inner if re.fullmatch(r"[45]\d\d", code)), status)
    said = [str(part) for part in _values(body, ("error", "message", "detail", "msg", "metadata", "raw"))]
    labels = [str(part) for part in _values(body, ("error", "detail", "message", "code", "type", "param", "loc"))]
    words = " ".join(dict.fromkeys(said + labels))[:MAX_WORDS].lower()
    detail = ": ".join(said) or text.strip() or "no explanation"
    return EndpointError(
        _fault(status, words, page),
        detail if status == 200 else f"{detail} (HTTP {status})",
        words=words,
        wait=_wait(headers or {}, words),
        status=status,
    )


def remedy(refusal: EndpointError, body: Json) -> Quirks:
    """The changes to a request that its refusal asks for, if any."""
    words = refusal.words
    if refusal.fault in ("refused", "server") and _OUTPUT_CAP.search(words):
        cap_changes = _cap_remedy(refusal, body)
        if cap_changes:
            return cap_changes
    if refusal.fault not in ("refused", "no_tools") and not (refusal.fault == "server" and _UNSUPPORTED.search(words)):
        return {}
    named = {_ALIASES.get(word, word) for word in re.findall(r"[a-z_]+", words)}
    changes: Quirks = {name: "omit" for name in OPTIONAL_PARAMETERS if name in named and name in body}
    if "reasoning_effort" in named and "reasoning_effort" not in body and "tools" in body:
        changes["reasoning_effort"] = "require"
    for name in named.intersection(RETURNED_FIELDS):
        changes[name] = "require" if _DEMAND.search(words) else "omit"
    return changes


def _cap_remedy(refusal: EndpointError, body: Json) -> Quirks:
    """Lower the output cap if it is too large. Otherwise give up the field, so that the next one is tried."""
    name = next((name for name in CAP_FIELDS if name in body), None)
    if name is None:
        return {}
    if not _TOO_LARGE.search(refusal.words):
        is_refused = refusal.fault == "refused" or _UNSUPPORTED.search(refusal.words)
        return {name: "omit"} if is_refused else {}
    numbers = map(int, re.findall(r"\d{1,9}", re.sub(r"(?<=\d),(?=\d{3}\b)", "", refusal.words)))
    limit = max((number for number in numbers if MIN_OUTPUT_LIMIT <= number < body[name]), default=body[name] // 2)
    return {name: limit} if limit >= MIN_OUTPUT_LIMIT else {}


def may_be_about_extensions(refusal: EndpointError, body: Json) -> bool:
    """Whether a refusal that names no field could go away without the request's extensions."""
    if refusal.fault in ("key", "credit", "rate", "overflow"):
        return False
    if refusal.fault == "no_tools" and "tools" in body:
        return False
    return refusal.status in (200, 400, 422, 500, 501)


def extension_guesses(body: Json) -> list[Quirks]:
    """Each way to leave out some of the request's extensions, the fewest first."""
    sent = [name for name in EXTENSIONS if name in body]
    choices = (names for count in range(1, len(sent) + 1) for names in combinations(sent, count))
    return [dict.fromkeys(names, "omit") for names in choices]


def stated_window(detail: str) -> int | None:
    """The window that an overflow error names, if it does."""
    found = _STATED_WINDOW.search(detail.lower())
    if found is None:
        return None
    return int("".join(found.groups("")).replace(",", ""))


def _fault(status: int, words: str, page: bool) -> Fault:
    if status == 402 or _CREDIT.search(words):
        return "credit"
    if status == 429 or (status == 200 and _RATE.search(words)):
        return "rate"
    if status == 401 or _KEY.search(words):
        return "key"
    if status == 413 or _OVERFLOW.search(words):
        return "overflow"
    if _NO_TOOLS.search(words):
        return "no_tools"
    if _UNKNOWN_MODEL.search(words):
        return "unknown_model"
    if status == 407:
        return "unreachable"
    if status == 408:
        return "timeout"
    if status == 409 or status >= 500:
        return "server"
    # LM Studio answers a wrong path with a 200 and these words.
    if page or status in (404, 405) or 300 <= status < 400 or "unexpected endpoint" in words:
        return "url"
    if status == 403 and re.search(r"\b(key|token)\b|authenticat|authoriz", words):
        return "key"
    return "server" if status < 300 else "refused"


def _values(body: object, keys: tuple[str, ...], depth: int = 8) -> Iterator[object]:
    """Only the named keys are followed, because some errors quote the whole request beside them."""
    if isinstance(body, dict | list):
        children = body if isinstance(body, list) else [body.get(key) for key in keys]
        for child in children if depth else ():
            yield from _values(child, keys, depth - 1)
    elif body:
        yield body


def _wait(headers: Mapping[str, str], words: str) -> float:
    asked = headers.get("retry-after", "")
    if re.fullmatch(r"\d+(\.\d+)?", asked):
        return float(asked)
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(asked).timestamp() - time.time()
    return float(found[1]) if (found := _RETRY_IN.search(words)) else 0
