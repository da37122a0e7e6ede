"""Asks a model to reword a time that the parser cannot read. The user confirms the result before it is scheduled."""

from datetime import datetime
from zoneinfo import ZoneInfo

from core.domain.messages import Message
from core.paradigms.messages import user_message
from core.prompts import examples, prompt_text
from core.runtime.run import Outcome, Run
from core.schedules.limits import MAX_LENGTH

MAX_TOKENS = 1000  # the reply is one line, but a model may think first


async def read_time(run: Run) -> Outcome:
    now = datetime.fromtimestamp(run.created, ZoneInfo(run.request.zone))
    question = prompt_text("executor", "time_to_read", now=f"{now:%A %Y-%m-%d %H:%M}", when=run.request.text)
    instructions = Message("system", prompt_text("executor", "read_time"))
    messages = [instructions, *examples("executor", group="time_examples"), user_message(question)]
    turn = await run.ask_executor(messages, max_tokens=MAX_TOKENS)
    return Outcome(turn.answer.strip("` \n")[: MAX_LENGTH + 1])
