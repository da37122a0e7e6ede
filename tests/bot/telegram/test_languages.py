"""A language is added as one folder, with no change to the code."""

import shutil

import pytest

import core.languages
from core.domain.files import Remark
from core.files.remarks import remark
from core.files.reports.translator import ReportTranslator, report_language
from core.languages import languages, match_language, strings
from tests.bot.telegram.test_files import send

FRENCH = {
    "chat": """
        [language]
        name = "Français"
        tag = "fr"
        [list]
        no_runs = "Aucune exécution."
        [command]
        help = "Liste des commandes"
        [file]
        refused = "Impossible de lire {name}. {why}"
    """,
    "remarks": '[file]\nempty = "Le fichier est vide."',
    "reports": '[words]\ndays = "{count} j"',
}


@pytest.fixture(autouse=True)
def french(tmp_path, monkeypatch):
    folder = shutil.copytree(core.languages.FOLDER, tmp_path / "languages")
    (folder / "fr").mkdir()
    for name, text in FRENCH.items():
        (folder / "fr" / f"{name}.toml").write_text(text, encoding="utf-8")
    monkeypatch.setattr(core.languages, "FOLDER", folder)
    languages.cache_clear()
    yield
    languages.cache_clear()
    strings.cache_clear()


async def test_the_chat_speaks_a_new_language_and_english_where_it_has_no_string(bot, tg):
    assert (await bot.say("/history", language="fr-CA")).text == "Aucune exécution."
    assert (await bot.say("/history", language="de")).text == "No runs yet."
    assert (await bot.say("/schedules", language="fr")).text.startswith("No schedules.")

    await bot.press(await bot.say("/settings"), "Français")
    assert (await bot.say("/history")).text == "Aucune exécution."
    assert "Impossible de lire a.txt. Le fichier est vide." in (await send(bot, tg, "a.txt", b"")).text

    menu = await bot.until(lambda: next((c for c in tg.calls if c.params.get("language_code") == "fr"), None))
    assert {"command": "help", "description": "Liste des commandes"} in menu.params["commands"]


def test_the_terminal_remarks_and_reports_have_it_too():
    assert match_language("fr_FR.UTF-8") == "fr"
    assert remark("file.empty") == Remark("It is empty.", "文件是空的。", {"fr": "Le fichier est vide."})
    assert Remark("stored earlier", "早先保存").text("fr") == "stored earlier"
    assert (report_language("Un rapport", "fr"), report_language("写周报", "en")) == ("fr", "zh")
    assert (ReportTranslator("fr")("days", count=1), ReportTranslator("fr")("months", count=1)) == ("1 j", "1 month")
