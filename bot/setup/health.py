"""`thrice health`: whether a bot is polling Telegram with this DATA_DIR."""

import time

from bot.settings import Settings
from bot.views.translator import Translator

ALIVE = "alive"  # a file in DATA_DIR, touched after each successful poll
MAX_SILENCE = 120  # seconds


async def health(settings: Settings) -> int:
    t, path = Translator(settings.terminal_language), settings.data_dir / ALIVE
    try:
        silence = max(0, round(time.time() - path.stat().st_mtime))
    except OSError as error:
        print(t("health.never", path=path, detail=error.strerror))
        return 1
    print(t("health.well" if silence <= MAX_SILENCE else "health.silent", seconds=silence))
    return int(silence > MAX_SILENCE)
