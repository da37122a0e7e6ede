"""Running one command: settings, logging, and errors turned into a message and an exit code."""

import asyncio
import logging
import sys
from collections.abc import Awaitable, Callable

from bot.secrets import scrubber, start_logging
from bot.settings import Settings, SettingsError, load_settings
from bot.textfiles import BadFile
from storage.db import StorageError

FAILURE, BAD_USAGE, INTERRUPTED = 1, 2, 130


def launch(command: Callable[[Settings], Awaitable[int | None]]) -> int:
    scrub: Callable[[str], str] = str

    async def run(settings: Settings) -> int:
        return await command(settings) or 0

    try:
        settings = load_settings()
        scrub = scrubber(settings.secrets)
        start_logging(scrub)
        return asyncio.run(run(settings))
    except (SettingsError, BadFile) as error:
        print(scrub(str(error)), file=sys.stderr)
        return BAD_USAGE
    except StorageError as error:
        print(f"DATA_DIR: {error}", file=sys.stderr)
        return FAILURE
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        raise  # the command line library ends quietly on this one
    except Exception:
        logging.getLogger(__name__).exception(
            "Thrice failed"
        )  # unlike the interpreter's traceback, the log is scrubbed
        return FAILURE
