"""Checks that a model can fit in this machine's memory."""

from contextlib import suppress
from pathlib import Path

from core.models.backend import ModelError

# A container's limit, under cgroup v2 and v1.
CGROUP_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))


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
