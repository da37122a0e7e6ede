"""A server's JSON schema: the form that models are shown, and the way from what they wrote to valid arguments."""

import json
from collections.abc import Iterator
from typing import Any

from jsonschema import Draft202012Validator, validators  # type: ignore[import-untyped]
from referencing import Registry

from core.domain.messages import Json
from core.text.literals import literal
from core.tools.text_arguments import readings

MAX_NOTE = 300  # characters in a parameter's description

_BRANCHES = ("anyOf", "oneOf", "allOf")
_TABLES = ("properties", "$defs", "definitions")


class Schema:
    def __init__(self, given: Json) -> None:
        self._given = given
        # Endpoints refuse anything at the top but an object with properties.
        parts = list(self._alternatives(given))
        self._properties = {name: each for part in parts for name, each in _table(part, "properties").items()}
        required = self._resolved(given).get("required")
        self.required = [name for name in self._properties if isinstance(required, list) and name in required]
        self.names = list(self._properties)
        shared = {key: given[key] for key in _TABLES[1:] if key in given}
        self.shown = _tidy({"type": "object", "properties": self._properties, "required": self.required, **shared})

    def bind(self, arguments: Json | str) -> Json:
        """Raises ValueError if they do not fit."""
        names, problems = sorted(self.names, key=lambda name: name not in self.required), []
        for given in readings(arguments, names, self.required, self._takes_text):
            bound: Json = json.loads(json.dumps(self._coerced(given, self._given), sort_keys=True, allow_nan=False))
            if not (found := self._problems(bound)):
                return bound
            problems.append("; ".join(found[:3]))
        raise ValueError(problems[0])

    def _takes_text(self, name: str) -> bool:
        return _types(list(self._alternatives(self._properties.get(name)))) - {"null"} == {"string"}

    def _problems(self, bound: Json) -> list[str]:
        try:
            # With a registry of its own, it fetches no remote $ref.
            validator = validators.validator_for(self._given, Draft202012Validator)(self._given, registry=Registry())
            errors = list(validator.iter_errors(bound))
        except Exception:  # the schema is at fault, so the server has to judge
            return [f"{name!r} is a required property" for name in self.required if name not in bound]
        return [f"{'.'.join(map(str, each.path))}: {each.message}".removeprefix(": ") for each in errors]

    def _coerced(self, value: Any, schema: Any) -> Any:
        parts = list(self._alternatives(schema))
        types = _types(parts)
        if isinstance(value, str) and types and "string" not in types:
            read = literal(value)
            value = [value] if types == {"array"} and not isinstance(read, list) else value if read is None else read
        elif type(value) in (int, float) and types - {"null"} == {"string"}:
            return str(value)
        if isinstance(value, list):
            items = next((part["items"] for part in parts if "items" in part), None)
            return [self._coerced(each, items) for each in value]
        if isinstance(value, dict):
            inner = {name: each for part in parts for name, each in _table(part, "properties").items()}
            kept = {name: each for name, each in value.items() if each is not None or self._nullable(inner.get(name))}
            return {name: self._coerced(each, inner.get(name)) for name, each in kept.items()}
        return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value

    def _nullable(self, schema: Any) -> bool:
        """Models write null for "not given"."""
        types = _types(list(self._alternatives(schema)))
        return not types or "null" in types

    def _alternatives(self, schema: Any, depth: int = 4) -> Iterator[Json]:
        if isinstance(schema, dict) and depth:
            yield (schema := self._resolved(schema))
            for branches in (schema.get(key) for key in _BRANCHES):
                for branch in branches if isinstance(branches, list) else []:
                    yield from self._alternatives(branch, depth - 1)

    def _resolved(self, schema: Json) -> Json:
        match str(schema.get("$ref")).split("/"):
            case ["#", table, name] if isinstance(target := _table(self._given, table).get(name), dict):
                return {**target, **schema}
        return schema


def _table(schema: Json, key: str) -> Json:
    return table if isinstance(table := schema.get(key), dict) else {}


def _types(parts: list[Json]) -> set[str]:
    declared = [part["type"] for part in parts if "type" in part]
    return {str(name) for each in declared for name in (each if isinstance(each, list) else [each])}


def _tidy(schema: Any) -> Json:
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
    for key in tidy.keys() & _TABLES:
        tidy[key] = {name: _tidy(each) for name, each in _table(tidy, key).items()}
    for key in tidy.keys() & _BRANCHES:
        tidy[key] = [_tidy(each) for each in tidy[key]] if isinstance(tidy[key], list) else [{}]
    return tidy
