"""Gets the GGUF for a folder of safetensors: from the cache, or by running the converter in a child process."""

import logging
from pathlib import Path

from core.models.backend import ModelError
from core.models.local.cache import converted_path
from core.models.local.locate import ModelFiles
from core.models.local.process import WorkerProcess

log = logging.getLogger(__name__)


async def converted_gguf(files: ModelFiles) -> Path | None:
    """Return None if the converter does not know the model's family. Raises ModelError."""
    target = converted_path(files.origin, files.path)
    if target.exists():
        return target
    from core.models.local.progress import Progress

    worker = await WorkerProcess.start({"job": "convert", "folder": str(files.path), "target": str(target)})
    try:
        report = await worker.next_report()
        if "total" in report:
            log.warning("Converting %s to GGUF. This is done once…", files.name)
            with Progress(desc="Converting", total=report["total"]) as progress:
                while "total" in report:
                    progress.update(report["done"] - progress.n)
                    report = await worker.next_report()
    except ModelError as error:
        raise ModelError(error.fault, f"{files.path}: {error.detail}") from None
    finally:
        await worker.stop()
    return target if report["converted"] else None
