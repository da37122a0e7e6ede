"""Replies that code reads are asked for under a JSON schema."""

import json

import jsonschema

from core.models.schemas import decision_schema, plan_schema, verdict_schema
from core.prompts import examples
from core.tools.builtin.calculator import calculator
from core.tools.builtin.search import search
from core.tools.builtin.sql import sql
from tests.core.workbench import sent_to, steps, verdict


def schema_of(body):
    return body["response_format"]["json_schema"]["schema"]


def test_the_worked_examples_keep_to_their_schemas():
    tools = [calculator.spec, search.spec, sql.spec]
    schemas = {"planner": plan_schema(tools, 8), "replanner": decision_schema(tools, 8), "evaluator": verdict_schema()}
    for role, schema in schemas.items():
        replies = [one.text for one in examples(role, [tool.name for tool in tools]) if one.role == "assistant"]
        assert replies
        for reply in replies:
            jsonschema.validate(json.loads(reply), schema)


async def test_plans_and_verdicts_have_a_schema_and_answers_have_none(bench, ai):
    ai.script("planner", steps(("Multiply", [], "calculator", {"expression": "6 * 7"})))
    ai.script("executor", "It is 42.")
    ai.script("evaluator", verdict(9))
    await bench.run("6 * 7?", "deep")
    assert schema_of(sent_to(ai, "planner")[0])["required"] == ["steps"]
    assert schema_of(sent_to(ai, "evaluator")[0])["required"] == ["reason", "score"]
    assert "response_format" not in sent_to(ai, "executor")[0]


async def test_a_small_model_that_breaks_the_protocol_is_held_to_a_schema(bench, ai, configure):
    configure(model_profile="small")
    constrained = {"name": "calculator", "arguments": {"expression": "6 * 7"}}
    ai.script("executor", "Thought: I must multiply.", json.dumps(constrained), "Final Answer: 42")
    assert (await bench.run("6 * 7?", "react")).finished.answer == "42"
    assert ["response_format" in body for body in ai.requests] == [False, True, False]
    jsonschema.validate(constrained, schema_of(ai.requests[1]))
