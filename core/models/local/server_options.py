"""Chooses the window and caches of a local model to suit this machine's memory, and checks that it can fit."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from core.models.backend import ModelError
from core.models.local.gguf_files import GgufModel

# A container's limit, under cgroup v2 and v1.
CGROUP_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))

MIB = 2**20
DEFAULT_WINDOW = 8192  # tokens
OVERHEAD = 350 * MIB  # llama.cpp's working buffers, and the bot itself

# The attention (KV) cache holds 16-bit keys and values. Above this size, the keys are kept at 8 bits.
# The values never are: that needs flash attention, which then reads a prompt much more slowly on a CPU.
LARGE_KV_CACHE = 1024 * MIB
Q8_0_KEYS_FACTOR = (34 / 32 + 2) / 4
Q8_0_BLOCK_SIZE = 32

# The prompt cache keeps the attention state of earlier prompts, so that their openings are not read again.
# It gets what the model leaves of the memory target, within these bounds.
MEMORY_TARGET = 3600 * MIB
MIN_PROMPT_CACHE = 512 * MIB
MAX_PROMPT_CACHE = 1024 * MIB


@dataclass(frozen=True)
class ServerOptions:
    window: int
    key_type: str
    prompt_cache_mib: int
    mmap: bool
    memory_needed: int  # bytes, with an empty prompt cache


def choose_options(model: GgufModel, wanted_window: int | None) -> ServerOptions:
    window = wanted_window or DEFAULT_WINDOW
    if model.window:
        window = min(window, model.window)

    key_type = "F16"
    kv_cache = window * model.kv_values_per_token * 2
    if kv_cache > LARGE_KV_CACHE and model.head_size % Q8_0_BLOCK_SIZE == 0:
        key_type = "Q8_0"
        kv_cache = int(kv_cache * Q8_0_KEYS_FACTOR)

    memory_needed = model.size + kv_cache + OVERHEAD
    prompt_cache = min(max(MEMORY_TARGET - memory_needed, MIN_PROMPT_CACHE), MAX_PROMPT_CACHE)
    return ServerOptions(
        window=window,
        key_type=key_type,
        prompt_cache_mib=prompt_cache // MIB,
        # Mapping the file starts sooner, but llama.cpp copies 4-bit weights to reorder them, and then holds both.
        mmap=model.is_q8_0,
        memory_needed=memory_needed,
    )


def total_memory() -> int:
    """Return the bytes of memory that the machine has, or the container's limit if that is lower."""
    import psutil

    total: int = psutil.virtual_memory().total
    for file in CGROUP_LIMITS:
        with suppress(OSError, ValueError):  # no such file, or "max"
            total = min(total, int(file.read_text()))
    return total


def require_memory(needed: int) -> None:
    """Raise ModelError if `needed` bytes cannot fit. Free memory is not the test: much that is in use can be freed."""
    if needed > total_memory():
        raise out_of_memory(needed)


def out_of_memory(needed: int) -> ModelError:
    return ModelError("local_memory", f"{needed / 1e9:.1f} GB / {total_memory() / 1e9:.1f} GB")
