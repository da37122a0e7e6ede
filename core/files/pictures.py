"""Recognises pictures, and encodes them as the data URLs that model endpoints take."""

import base64
import re
from collections.abc import Sequence
from contextlib import suppress

from core.domain.ports import Files
from core.support.threads import in_thread

SIGNATURES = {"jpeg": rb"\xff\xd8\xff", "png": rb"\x89PNG\r\n", "gif": rb"GIF8[79]a", "webp": rb"(?s)RIFF....WEBP"}


def picture_format(data: bytes) -> str | None:
    return next((name for name, signature in SIGNATURES.items() if re.match(signature, data)), None)


async def data_urls(files: Files, wanted: Sequence[int]) -> dict[int, str]:
    """Return the data URL of each wanted picture that still exists, by file number."""
    urls = {}
    for number in wanted:
        if file := await files.get(number):
            with suppress(FileNotFoundError):
                data = await in_thread(file.path.read_bytes)
                urls[number] = f"data:image/{picture_format(data)};base64,{base64.b64encode(data).decode()}"
    return urls
