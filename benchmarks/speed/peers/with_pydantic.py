"""pydantic-ai over Chat Completions, with no instrumentation."""

import asyncio

from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIChatModel

from benchmarks.speed.peers.common import INSTRUCTIONS, MODEL, answer_all
from benchmarks.speed.tasks import work_out

agent = Agent(OpenAIChatModel(MODEL), instructions=INSTRUCTIONS, tools=[work_out])


async def ask(question: str) -> str:
    return (await agent.run(question)).output


async def main() -> None:
    async with agent:  # keeps its client open between runs
        await answer_all(ask)


asyncio.run(main())
