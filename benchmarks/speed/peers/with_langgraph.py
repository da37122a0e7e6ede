"""LangGraph's ready-made agent, with its SQLite checkpointer and a thread for each task."""

import asyncio
import os
from uuid import uuid4

from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

from benchmarks.speed.peers.common import INSTRUCTIONS, MODEL, answer_all
from benchmarks.speed.tasks import work_out


async def main() -> None:
    model = ChatOpenAI(model=MODEL, base_url=os.environ["OPENAI_BASE_URL"])
    async with AsyncSqliteSaver.from_conn_string("checkpoints.db") as saver:
        agent = create_agent(model, [work_out], system_prompt=INSTRUCTIONS, checkpointer=saver)

        async def ask(question: str) -> str:
            thread = {"configurable": {"thread_id": str(uuid4())}}
            state = await agent.ainvoke({"messages": [{"role": "user", "content": question}]}, thread)
            return state["messages"][-1].content

        await answer_all(ask)


asyncio.run(main())
