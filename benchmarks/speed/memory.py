"""A process's resident memory, as Linux reports it."""

from pathlib import Path


def memory_mb(process: int | str, field: str) -> float:
    """VmRSS for now, VmHWM for the peak."""
    status = Path(f"/proc/{process}/status").read_text(encoding="utf-8")
    return int(status.partition(f"{field}:")[2].split()[0]) / 1024
