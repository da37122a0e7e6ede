"""Running the `thrice` command: in this process, which is quick, or in one of its own, which can be killed."""

import asyncio
import io
import json
import logging
import os
import signal
import sys
import tempfile
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

from bot.cli import app

ROOT = Path(__file__).parent.parent
PATIENCE = 90  # seconds; a loaded machine is slow to start Python


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


async def thrice(*arguments, stdin=""):
    """On a thread, so that the fake servers on the test's event loop keep answering."""
    return await asyncio.to_thread(_call, [str(argument) for argument in arguments], stdin)


def _call(arguments, stdin):
    out, err = io.StringIO(), io.StringIO()
    with (
        tempfile.TemporaryFile() as typed,
        patch.object(sys, "stdin", typed),
        patch.object(logging.root, "handlers", []),
        redirect_stdout(out),
        redirect_stderr(err),
    ):
        typed.write(stdin.encode())
        typed.seek(0)
        try:
            app(arguments, prog_name="thrice")
        except SystemExit as ending:
            return Result(ending.code, out.getvalue(), err.getvalue())
    raise AssertionError("the command did not exit")


class Process:
    """`python -m bot`, killed on leaving the block. Its output goes to files, which never fill up."""

    def __init__(self, *arguments, environment=None, folder=None):
        self._arguments, self._folder = arguments, folder
        self._environment = {**(environment or os.environ), "PYTHONPATH": str(ROOT)}

    async def __aenter__(self):
        self._files = tempfile.TemporaryDirectory()
        self._out, self._err = Path(self._files.name, "out"), Path(self._files.name, "err")
        with self._out.open("wb") as out, self._err.open("wb") as err:
            self.child = await asyncio.create_subprocess_exec(
                *(sys.executable, "-m", "bot", *self._arguments),
                stdin=asyncio.subprocess.PIPE,
                stdout=out,
                stderr=err,
                env=self._environment,
                cwd=self._folder,
                # A suite started in the background ignores Ctrl-C, and a child would inherit that.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
        return self

    async def __aexit__(self, *_):
        await self.kill()
        self._files.cleanup()

    @property
    def err(self):
        return self._err.read_text("utf-8", "replace")

    async def kill(self):
        if self.child.returncode is None:
            self.child.kill()
        return await self.result()

    async def result(self):
        code = await asyncio.wait_for(self.child.wait(), PATIENCE)
        return Result(code, self._out.read_text("utf-8", "replace"), self.err)


async def until(condition):
    """For what another process does, which sets no event here."""
    async with asyncio.timeout(PATIENCE):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.02)
