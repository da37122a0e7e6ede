"""Which run a task is working for, so that its log lines can say."""

from contextvars import ContextVar

current_run: ContextVar[int | None] = ContextVar("current_run", default=None)
