"""The child process: it converts a model or serves one, and exits when the bot does.

It reads its job as one line of JSON on stdin, so the server's key is in no command line or environment. It reports in
lines of JSON on stdout.
"""

import json
import os
import signal
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

Report = Callable[..., None]

BATCH_TOKENS = 256  # the server notices a cancelled request only between batches
LOG_ERRORS_ONLY = 1


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C stops a run, not the model
    job = json.loads(sys.stdin.readline())
    reports = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # what a library prints is not a report
    threading.Thread(target=_exit_with_parent, daemon=True).start()

    def report(**fields: object) -> None:
        print(json.dumps(fields), file=reports, flush=True)

    jobs = {"convert": _convert, "serve": _serve}
    try:
        jobs[job["job"]](job, report)
    except Exception as error:
        # These come from the machine (a full disk, a missing library); any other comes from the model's files.
        from_machine = isinstance(error, OSError | ImportError | MemoryError)
        report(fault="load" if from_machine else "local_damaged", detail=str(error) or type(error).__name__)
    os._exit(0)


def _exit_with_parent() -> None:
    """Wait for the end of stdin, which the system closes however the parent ends."""
    sys.stdin.read()
    os._exit(0)


def _convert(job: dict[str, Any], report: Report) -> None:
    from core.models.local.convert import convert

    converted = convert(Path(job["folder"]), Path(job["target"]), lambda done, total: report(done=done, total=total))
    report(converted=converted)


def _serve(job: dict[str, Any], report: Report) -> None:
    import loky
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = job["path"]
    params.model_alias = {job["alias"]}
    params.n_ctx = job["window"]
    params.fit_params = False  # it would load the model twice, and might change the window
    params.verbosity = LOG_ERRORS_ONLY

    params.hostnames = ["127.0.0.1"]
    params.port = 0  # any free one
    params.api_keys = [job["key"]]
    params.ui = False
    params.endpoint_slots = False  # it shows prompts

    threads = loky.cpu_count(only_physical_cores=True)  # respects affinity and a container's quota
    params.cpuparams.n_threads = threads
    params.cpuparams_batch.n_threads = threads
    params.n_parallel = 1
    params.n_batch = BATCH_TOKENS
    params.n_ubatch = BATCH_TOKENS

    params.slot_save_path = job["prefix_folder"] + os.sep
    params.cache_ram_mib = job["prompt_cache_mib"]
    params.cache_type_k = xllamacpp.ggml_type[f"GGML_TYPE_{job['key_type']}"]
    params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED  # slower on a CPU
    if not job["mmap"]:
        params.load_mode = xllamacpp.llama_load_mode.LLAMA_LOAD_MODE_NONE

    params.enable_reasoning = 0
    params.default_template_kwargs = {"enable_thinking": "false"}
    params.prefill_assistant = False  # as at other endpoints, a reply is always a new turn

    server = xllamacpp.Server(params)
    report(address=server.listening_address)
    threading.Event().wait()
