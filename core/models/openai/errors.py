"""Classifies an endpoint's errors, mostly by their wording: providers agree on neither statuses nor codes."""

import json
import re
import time
from collections.abc import Container, Iterator, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from itertools import combinations
from typing import NamedTuple

from core.domain.messages import Json
from core.models.backend import Fault
from core.models.openai.request_body import CAP_FIELDS, EXTENSIONS, OPTIONAL_PARAMETERS, RETURNED_FIELDS, Quirks

MAX_WORDS = 20_000  # characters of an error that are looked at
WEB_PAGE = "a web page, not an API reply"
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


class _Case(NamedTuple):
    fault: Fault
    statuses: Container[int] = range(1000)
    wording: str | re.Pattern[str] = ""


# The first case whose statuses and wording both match decides.
_CASES = (
    _Case("credit", {402}),
    _Case("credit", wording=_CREDIT),
    _Case("rate", {429}),
    _Case("rate", {200}, r"rate[ _-]?limit|too many requests"),
    _Case("key", {401}),
    _Case("key", wording=_KEY),
    _Case("overflow", {413}),
    _Case("overflow", wording=_OVERFLOW),
    _Case("no_tools", wording=_NO_TOOLS),
    _Case("unknown_model", wording=_UNKNOWN_MODEL),
    _Case("unreachable", {407}),
    _Case("timeout", {408}),
    _Case("server", {409, *range(500, 1000)}),
    _Case("url", {*range(300, 400), 404, 405}),
    _Case("url", wording=WEB_PAGE.lower()),
    _Case("url", wording="unexpected endpoint"),  # LM Studio's answer to a wrong path, with the status 200
    _Case("key", {403}, r"\b(key|token)\b|authenticat|authoriz"),
    _Case("server", range(300)),
    _Case("refused"),
)


class EndpointError(Exception):
    """A failed attempt. Its text can quote a secret, so it is never raised beyond the backend."""

    def __init__(self, fault: Fault, detail: str, *, words: str = "", wait: float = 0, status: int = 0) -> None:
        super().__init__(fault)
        self.fault: Fault = fault
        self.detail = detail
        self.words = words  # all that the endpoint said, in lower case
        self.wait = wait  # the seconds that it asked for
        self.status = status  # 0 if the endpoint sent no error


def classify(status: int, text: str, headers: Mapping[str, str] | None = None) -> EndpointError:
    body: object = WEB_PAGE if text.lstrip().startswith("<") else text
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
        next(case.fault for case in _CASES if status in case.statuses and re.search(case.wording, words)),
        detail if status == 200 else f"{detail} (HTTP {status})",
        words=words,
        wait=_retry_after(headers or {}, words),
        status=status,
    )


def remedy(error: EndpointError, body: Json) -> Quirks:
    """Return the changes to the request that the error asks for, if any."""
    words = error.words
    if error.fault in ("refused", "server") and _OUTPUT_CAP.search(words):
        cap_changes = _cap_remedy(error, body)
        if cap_changes:
            return cap_changes
    if error.fault not in ("refused", "no_tools") and not (error.fault == "server" and _UNSUPPORTED.search(words)):
        return {}
    named = {_ALIASES.get(word, word) for word in re.findall(r"[a-z_]+", words)}
    changes: Quirks = {name: "omit" for name in OPTIONAL_PARAMETERS if name in named and name in body}
    if "reasoning_effort" in named and "reasoning_effort" not in body and "tools" in body:
        changes["reasoning_effort"] = "require"
    for name in named.intersection(RETURNED_FIELDS):
        changes[name] = "require" if _DEMAND.search(words) else "omit"
    return changes


def _cap_remedy(error: EndpointError, body: Json) -> Quirks:
    """Lower the output cap if it is too large. Otherwise give up the field, so that the next one is tried."""
    name = next((name for name in CAP_FIELDS if name in body), None)
    if name is None:
        return {}
    if not _TOO_LARGE.search(error.words):
        is_refused = error.fault == "refused" or _UNSUPPORTED.search(error.words)
        return {name: "omit"} if is_refused else {}
    numbers = map(int, re.findall(r"\d{1,9}", re.sub(r"(?<=\d),(?=\d{3}\b)", "", error.words)))
    limit = max((number for number in numbers if MIN_OUTPUT_LIMIT <= number < body[name]), default=body[name] // 2)
    return {name: limit} if limit >= MIN_OUTPUT_LIMIT else {}


def next_guess(error: EndpointError, full_body: Json, guessed: list[Quirks]) -> Quirks:
    """Return extensions to leave out after an error that names no field, the fewest first. Empty if none can help."""
    if error.fault in ("key", "credit", "rate", "overflow") or error.status not in (200, 400, 422, 500, 501):
        return {}
    if error.fault == "no_tools" and "tools" in full_body:
        return {}
    sent = [name for name in EXTENSIONS if name in full_body]
    for count in range(1, len(sent) + 1):
        for names in combinations(sent, count):
            guess: Quirks = dict.fromkeys(names, "omit")
            if guess not in guessed:
                return guess
    return {}


def stated_window(detail: str) -> int | None:
    """Return the window that an overflow error names, if it does."""
    found = _STATED_WINDOW.search(detail.lower())
    return int("".join(found.groups("")).replace(",", "")) if found else None


def _values(body: object, keys: tuple[str, ...], depth: int = 8) -> Iterator[object]:
    """Yield the values nested under these keys. Other keys are skipped, as they may quote the whole request."""
    if isinstance(body, dict | list):
        children = body if isinstance(body, list) else [body.get(key) for key in keys]
        for child in children if depth else ():
            yield from _values(child, keys, depth - 1)
    elif body:
        yield body


def _retry_after(headers: Mapping[str, str], words: str) -> float:
    asked = headers.get("retry-after", "")
    if re.fullmatch(r"\d+(\.\d+)?", asked):
        return float(asked)
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(asked).timestamp() - time.time()
    found = _RETRY_IN.search(words)
    return float(found[1]) if found else 0
