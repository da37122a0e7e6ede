"""JSON schemas for replies that code reads. An endpoint that supports them holds the reply to the schema."""

from collections.abc import Sequence

from core.domain.messages import Json, ToolSpec

TEXT: Json = {"type": "string"}


def json_object(required: Json, optional: Json | None = None) -> Json:
    """Return the schema of an object. A model writes its properties in the order given."""
    properties = required | (optional or {})
    return {"type": "object", "properties": properties, "required": list(required), "additionalProperties": False}


def one_of(choices: Sequence[str]) -> Json:
    return {"type": "string", "enum": list(choices)}


def plan_schema(tools: Sequence[ToolSpec], max_steps: int) -> Json:
    return json_object({"steps": _steps(tools, max_steps)})


def decision_schema(tools: Sequence[ToolSpec], max_steps: int) -> Json:
    action = one_of(["continue", "adjust", "stop"])
    return json_object({"action": action}, {"steps": _steps(tools, max_steps), "reason": TEXT})


def verdict_schema() -> Json:
    return json_object({"reason": TEXT, "score": {"type": "integer", "minimum": 0, "maximum": 10}})


def route_schema(modes: Sequence[str]) -> Json:
    return json_object({"route": one_of(modes)})


def call_schema(tools: Sequence[ToolSpec]) -> Json:
    """Return the schema of one tool call or the final answer."""
    calls = [json_object({"name": one_of([tool.name]), "arguments": _arguments(tool)}) for tool in tools]
    answer = json_object({"name": one_of(["final_answer"]), "arguments": json_object({"answer": TEXT})})
    return {"anyOf": [*calls, answer]}


def _steps(tools: Sequence[ToolSpec], max_steps: int) -> Json:
    required = {
        "id": {"type": "integer"},
        "step": TEXT,
        "tool_hint": one_of(["", *(tool.name for tool in tools)]),
        "depends_on": {"type": "array", "items": {"type": "integer"}},
    }
    arguments = {"type": "object", "additionalProperties": True}
    return {"type": "array", "items": json_object(required, {"arguments": arguments}), "maxItems": max_steps}


def _arguments(tool: ToolSpec) -> Json:
    if "$ref" in str(tool.parameters):  # it points into the tool's own schema, which is no longer the root
        return {"type": "object", "additionalProperties": True}
    return tool.parameters
