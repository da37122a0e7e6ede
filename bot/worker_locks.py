"""Which process owns which runs. A run belongs to a worker name, and the name to the process holding its lock."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from storage.database import StorageError


class AlreadyRunning(Exception):
    pass


@contextmanager
def hold_worker(folder: Path, kind: str, *, only_one: bool) -> Iterator[str]:
    """Take the first free name of this kind. The system frees a lock when its process dies, however it dies."""
    for number in count(1):
        lock = FileLock(folder / f"{kind}-{number}.lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            if only_one:
                raise AlreadyRunning from None
            continue
        except OSError as error:
            raise StorageError(f"{lock.lock_file}: {error.strerror}") from error
        try:
            yield f"{kind}-{number}"
        finally:
            lock.release()
        return
