"""`thrice backup`: copies DATA_DIR to another folder."""

import os.path
import sys
from pathlib import Path

from bot.settings import Settings
from bot.views.translator import Translator
from storage.maintenance.backup import DataError, back_up


async def backup(settings: Settings, path: Path) -> int:
    t = Translator(settings.terminal_language)
    target = Path(os.path.expanduser(path)).absolute()  # noqa: PTH111, ASYNC240 - Path's own raises on ~old
    try:
        gone = back_up(settings.data_dir, target)  # not on a thread, which an exit would cut off before it tidied up
    except DataError as error:
        print(t("backup.none"), t(f"backup.{error.code}", path=error.path, detail=error.detail), file=sys.stderr)
        return 1
    for name in gone:
        print(t("backup.gone", name=name), file=sys.stderr)
    print(t("backup.done", path=target))
    return 0
