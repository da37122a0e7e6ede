"""Rebuilds tool calls from streamed fragments, which every server labels in its own way."""

import json
import secrets
from contextlib import suppress
from dataclasses import dataclass, field

from core.domain.messages import Json, ToolCall
from core.models.openai.request_body import RETURNED_FIELDS, well_formed


@dataclass
class _Call:
    id: str
    index: object
    name: str = ""
    parts: list[str] = field(default_factory=list)
    provider: Json = field(default_factory=dict)
    named_again: bool = False  # by the previous fragment

    @property
    def text(self) -> str:
        return "".join(self.parts)

    def is_whole(self) -> bool:
        return bool(self.parts) and isinstance(_arguments(self.text), dict)


class ToolCallDeltas:
    def __init__(self) -> None:
        self._calls: list[_Call] = []

    def __len__(self) -> int:
        return len(self._calls)

    def add(self, fragment: Json) -> int:
        """Returns the number of characters that the fragment adds."""
        function = fragment.get("function") or {}
        id_, index, name = str(fragment.get("id") or ""), fragment.get("index"), str(function.get("name") or "")
        text = function.get("arguments")
        if not isinstance(text, str):
            text = "" if text in (None, {}) else json.dumps(text, ensure_ascii=False)
        call = self._continued(id_, index, name, text)
        if call and (name or call.named_again) and text.startswith("{") and call.is_whole():
            if id_ and text == call.text:
                return 0  # a closing summary of the call, which must not run twice
            name, call = name or call.name, None
        if call is None:
            self._calls.append(call := _Call(id_, index))
        call.id = call.id or id_
        call.named_again = name == call.name != ""
        if name != call.name:
            call.name = name if name.startswith(call.name) else call.name + name
        if text:
            call.parts.append(text)
        call.provider |= {key: fragment[key] for key in RETURNED_FIELDS if fragment.get(key)}
        return len(name) + len(text)

    def calls(self, taken_ids: set[str], *, cut_off: bool) -> tuple[ToolCall, ...]:
        found = [call for call in self._calls if call.name or call.parts]
        if cut_off and found and not found[-1].text.strip():
            found.pop()  # its arguments never came, which is not the same as having none
        calls = []
        for call in found:
            id_ = well_formed(call.id)
            while not id_ or id_ in taken_ids:
                id_ = secrets.token_hex(5)[:9]  # Mistral accepts only nine letters or digits
            taken_ids = taken_ids | {id_}
            calls.append(ToolCall(well_formed(call.name), _arguments(call.text), id_, storable(call.provider)))
        return tuple(calls)

    def _continued(self, id_: str, index: object, name: str, text: str) -> _Call | None:
        """The call that a fragment belongs to: by id, else by index, else the latest."""
        placed = [call for call in self._calls if index in (None, call.index)]
        if not placed and not (id_ or name):
            placed = self._calls
        if not placed:
            return None
        call = next((call for call in reversed(placed) if id_ and call.id == id_), placed[-1])
        if id_ and call.id and id_ != call.id:
            # Some gateways make up a fresh id for every fragment.
            return call if text and not name and not call.is_whole() else None
        if name and call.name and name != call.name and (call.parts or index is None):
            return None
        return call


def storable(fields: Json) -> Json:
    """A copy that holds no lone surrogate. Raises ValueError for a number that JSON does not have."""
    copy: Json = json.loads(well_formed(json.dumps(fields, ensure_ascii=False, allow_nan=False)))
    return copy


def _arguments(text: str) -> Json | str:
    with suppress(ValueError, RecursionError):
        if isinstance(parsed := json.loads(text.strip() or "{}"), dict):
            return storable(parsed)
    return well_formed(text)
