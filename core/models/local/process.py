"""Starts, talks to and stops the child process in worker.py."""

import asyncio
import json
import re
import signal
import sys
from collections import deque
from contextlib import suppress

from core.domain.messages import Json
from core.models.backend import ModelError
from core.support.limited_process import child_environment

COMMAND = (sys.executable, "-P", "-c", "from core.models.local.worker import main; main()")
ALSO_INHERITED = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "GOMP_SPINCOUNT")
# By default llama.cpp's threads spin for milliseconds as they wait for each other. That makes the model many
# times slower whenever another program uses one of the cores.
WORKER_DEFAULTS = {"GOMP_SPINCOUNT": "10000"}
ILLEGAL_INSTRUCTION = (-signal.SIGILL, 0xC000001D)  # exit codes, on POSIX and on Windows
KILLED = -9  # how Linux ends a process when memory runs out
LLAMA_ERROR_LINE = re.compile(r"^[\d.]+ E (.+)", re.MULTILINE)
MAX_DETAIL = 300


class WorkerProcess:
    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self._process = process
        self._stderr: deque[bytes] = deque(maxlen=20)
        self._stderr_reader = asyncio.create_task(self._read_stderr())

    @classmethod
    async def start(cls, job: Json) -> "WorkerProcess":
        process = await asyncio.create_subprocess_exec(
            *COMMAND,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
            env=WORKER_DEFAULTS | child_environment(*ALSO_INHERITED),
            start_new_session=True,  # so that Ctrl-C in the terminal does not reach it
        )
        assert process.stdin
        process.stdin.write(json.dumps(job).encode() + b"\n")
        return cls(process)

    @property
    def exit_code(self) -> int | None:
        return self._process.returncode

    async def next_report(self) -> Json:
        """Wait for the worker's next report. Raises ModelError if it reports a failure or exits."""
        assert self._process.stdout
        line = await self._process.stdout.readline()
        if not line:
            raise await self.crash()
        report: Json = json.loads(line)
        if "fault" in report:
            await self._wait()
            raise ModelError(report["fault"], (self._first_error() or report["detail"])[:MAX_DETAIL])
        return report

    async def crash(self) -> ModelError:
        """Wait for the process to exit, and return the error that explains why it did."""
        await self._wait()
        if self.exit_code in ILLEGAL_INSTRUCTION:
            return ModelError("local_cpu", "illegal instruction")
        return ModelError("local_crash", f"exit code {self.exit_code} {self._first_error()}".strip()[:MAX_DETAIL])

    async def stop(self) -> None:
        with suppress(ProcessLookupError):
            self._process.kill()
        await self._wait()

    async def _wait(self) -> None:
        await self._process.wait()
        await asyncio.shield(self._stderr_reader)

    async def _read_stderr(self) -> None:
        """Keep the end of the output. The pipe must be read, or the worker would block once it is full."""
        assert self._process.stderr
        while chunk := await self._process.stderr.read(4096):
            self._stderr.append(chunk)

    def _first_error(self) -> str:
        """Return llama.cpp's first error line, which names the cause. The later ones only say that it failed."""
        match = LLAMA_ERROR_LINE.search(b"".join(self._stderr).decode(errors="replace"))
        return match[1] if match else ""
