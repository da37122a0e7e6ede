"""openai-agents over Chat Completions, with no session."""

import asyncio

from agents import Agent, OpenAIChatCompletionsModel, Runner, function_tool, set_tracing_disabled
from openai import AsyncOpenAI

from benchmarks.speed.peers.common import INSTRUCTIONS, MODEL, answer_all
from benchmarks.speed.tasks import work_out

set_tracing_disabled(True)
model = OpenAIChatCompletionsModel(MODEL, AsyncOpenAI())
agent = Agent(name="assistant", instructions=INSTRUCTIONS, model=model, tools=[function_tool(work_out)])


async def ask(question: str) -> str:
    return (await Runner.run(agent, question)).final_output


asyncio.run(answer_all(ask))
