"""The bare openai SDK in a loop: the floor, not a framework."""

import asyncio
import json

from openai import AsyncOpenAI

from benchmarks.speed.peers.common import INSTRUCTIONS, MODEL, answer_all
from benchmarks.speed.tasks import work_out

PARAMETERS = {"type": "object", "properties": {"expression": {"type": "string"}}, "required": ["expression"]}
TOOL = {"type": "function", "function": {"name": "work_out", "description": work_out.__doc__, "parameters": PARAMETERS}}

client = AsyncOpenAI()


async def ask(question: str) -> str:
    messages = [{"role": "system", "content": INSTRUCTIONS}, {"role": "user", "content": question}]
    while True:
        reply = (await client.chat.completions.create(model=MODEL, messages=messages, tools=[TOOL])).choices[0].message
        if not reply.tool_calls:
            return reply.content
        messages.append(reply)
        for call in reply.tool_calls:
            result = work_out(**json.loads(call.function.arguments))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})


asyncio.run(answer_all(ask))
