"""An MCP tool's JSON schema: shortening it for the model, and validating the model's arguments against it."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from jsonschema import Draft202012Validator, validators  # type: ignore[import-untyped]
from referencing import Registry

from core.domain.messages import Json
from core.text.literals import literal
from core.tools.text_arguments import readings

MAX_NOTE = 300  # characters in a parameter's description

_BRANCHES = ("anyOf", "oneOf", "allOf")
_MAPPINGS = ("properties", "$defs", "definitions")


class Schema:
    def __init__(self, given: Json) -> None:
        self._given = given
        # Endpoints refuse anything at the top but an object with properties.
        self._properties = _properties(self._alternatives(given))
        required = self._resolved(given).get("required")
        self.required = [name for name in self._properties if isinstance(required, list) and name in required]
        self.names = list(self._properties)
        shared = {key: given[key] for key in _MAPPINGS[1:] if key in given}
        self.shown = _tidy({"type": "object", "properties": self._properties, "required": self.required, **shared})

    def bind(self, arguments: Json | str) -> Json:
        """Return valid arguments, or raise ValueError."""
        names, problems = sorted(self.names, key=lambda name: name not in self.required), []
        for given in readings(arguments, names, self.required, self._takes_text):
            bound: Json = json.loads(json.dumps(self._coerced(given, self._given), sort_keys=True, allow_nan=False))
            if not (found := self._problems(bound)):
                return bound
            problems.append("; ".join(found[:3]))
        raise ValueError(problems[0])

    def _takes_text(self, name: str) -> bool:
        return _types(self._alternatives(self._properties.get(name))) - {"null"} == {"string"}

    def _problems(self, bound: Json) -> list[str]:
        try:
            # With a registry of its own, it fetches no remote $ref.
            validator = validators.validator_for(self._given, Draft202012Validator)(self._given, registry=Registry())
            errors = list(validator.iter_errors(bound))
        except Exception:  # the schema is at fault, so the server has to judge
            return [f"{name!r} is a required property" for name in self.required if name not in bound]
        return [f"{'.'.join(map(str, each.path))}: {each.message}".removeprefix(": ") for each in errors]

    def _coerced(self, value: Any, schema: Any) -> Any:
        """Return the value in the types that the schema asks for, as far as it can be converted."""
        parts = list(self._alternatives(schema))
        value = _converted(value, _types(parts))
        if isinstance(value, list):
            items = next((part["items"] for part in parts if "items" in part), None)
            return [self._coerced(each, items) for each in value]
        if isinstance(value, dict):
            inner = _properties(parts)
            kept = {name: each for name, each in value.items() if each is not None or self._nullable(inner.get(name))}
            return {name: self._coerced(each, inner.get(name)) for name, each in kept.items()}
        return value

    def _nullable(self, schema: Any) -> bool:
        """Models write null for "not given"."""
        types = _types(self._alternatives(schema))
        return not types or "null" in types

    def _alternatives(self, schema: Any, depth: int = 4) -> Iterator[Json]:
        if isinstance(schema, dict) and depth:
            schema = self._resolved(schema)
            yield schema
            for branches in (schema.get(key) for key in _BRANCHES):
                for branch in branches if isinstance(branches, list) else []:
                    yield from self._alternatives(branch, depth - 1)

    def _resolved(self, schema: Json) -> Json:
        match str(schema.get("$ref")).split("/"):
            case ["#", table, name] if isinstance(target := _mapping(self._given, table).get(name), dict):
                return {**target, **schema}
        return schema


def _converted(value: Any, types: set[str]) -> Any:
    """Convert one value: "3" to 3, "a" to ["a"], 3 to "3", or 3.0 to 3."""
    if type(value) in (int, float) and types - {"null"} == {"string"}:
        return str(value)
    if isinstance(value, str) and types and "string" not in types:
        parsed = literal(value)
        if types == {"array"} and not isinstance(parsed, list):
            return [value]
        if parsed is not None:
            value = parsed
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return int(value)
    return value


def _properties(parts: Iterable[Json]) -> Json:
    return {name: each for part in parts for name, each in _mapping(part, "properties").items()}


def _mapping(schema: Json, key: str) -> Json:
    table = schema.get(key)
    return table if isinstance(table, dict) else {}


def _types(parts: Iterable[Json]) -> set[str]:
    declared = [part["type"] for part in parts if "type" in part]
    return {str(name) for each in declared for name in (each if isinstance(each, list) else [each])}


def _tidy(schema: Any) -> Json:
    """Return the schema shortened, and without what model endpoints refuse."""
    if not isinstance(schema, dict):
        return {}
    tidy = {key: value for key, value in schema.items() if key not in ("title", "$schema", "$id", "$comment")}
    if not str(tidy.get("$ref", "#")).startswith("#"):
        del tidy["$ref"]
    if not isinstance(tidy.get("required"), list) or not tidy["required"]:
        tidy.pop("required", None)
    if "description" in tidy:
        tidy["description"] = str(tidy["description"])[:MAX_NOTE]
    if "array" in _types([tidy]):
        tidy["items"] = _tidy(tidy.get("items"))
    if "object" in _types([tidy]):
        tidy.setdefault("properties", {})
    for key in tidy.keys() & _MAPPINGS:
        tidy[key] = {name: _tidy(each) for name, each in _mapping(tidy, key).items()}
    for key in tidy.keys() & _BRANCHES:
        tidy[key] = [_tidy(each) for each in tidy[key]] if isinstance(tidy[key], list) else [{}]
    return tidy
