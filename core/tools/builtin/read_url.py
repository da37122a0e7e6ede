"""The text of a public web page or document."""

import asyncio
import re

from core.domain.errors import ToolError, ToolOutage
from core.files.remarks import UnreadableFile
from core.routing.patterns import LINK
from core.support.limited_process import OverLimit, ProcessLimits, run_limited
from core.tools.decorator import Output, builtin
from core.tools.web.download import download
from core.tools.web.guard import BlockedAddress, Guard, is_public, real_addresses
from core.tools.web.http import FetchFailed, TooLarge, status_text
from core.tools.web.page import page_text

MAX_SECONDS = 27  # under the default TOOL_TIMEOUT
CAPS = ProcessLimits(seconds=20, megabytes=768)

_BARE_HOST = re.compile(r"[\w-]+(?:\.[\w-]+)+(?::\d+)?(?:[/?#]|$)")


@builtin(order=30, cue=f"(?a){LINK.pattern}", opens_url=True)
async def read_url(url: str) -> Output:
    """Read the text of a web page or PDF."""
    url = url.strip().strip("<>")
    try:
        async with asyncio.timeout(MAX_SECONDS):
            return await _read(f"https://{url}" if _BARE_HOST.match(url) else url, Guard(real_addresses, is_public))
    except (BlockedAddress, TooLarge) as error:
        raise ToolError(f"Cannot read the page: {error}.") from None
    except UnreadableFile as error:
        raise ToolError(f"Cannot read the page. {error.why.en}") from None
    except OverLimit as error:
        raise ToolError(f"Cannot read the page: it needs too much {error.cap}.") from None
    except FetchFailed as error:
        raise ToolOutage(f"The site failed: {error}.") from None
    except TimeoutError:
        raise ToolOutage(f"The page took more than {MAX_SECONDS} s.") from None


async def _read(url: str, guard: Guard) -> Output:
    url, reply = await download(url, guard)
    if reply.status >= 500 or reply.status in (408, 429):
        raise FetchFailed(status_text(reply.status))
    if reply.status >= 300:
        raise BlockedAddress(status_text(reply.status))
    if not (text := await run_limited(CAPS, page_text, reply.body, reply.headers.get("Content-Type", ""), url)):
        raise ToolError("The page gave no text. It may need JavaScript, which is not run. Try another source.")
    return Output(text, sources=(url,))
