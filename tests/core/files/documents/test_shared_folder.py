"""SHARED_FILES: documents that every chat can search."""

import os

import pytest

from bot.settings import SettingsError, load_settings
from bot.setup.check_shared_files import check_shared_files
from core.domain.records import FileOwner, Request
from core.files import shared_folder
from core.files.shared_folder import list_folder
from core.files.upload import store_upload
from core.tools.builtin.search_documents import NO_MATCH, search_documents
from core.tools.decorator import ToolContext
from tests.core.workbench import text_of


@pytest.fixture
def folder(tmp_path, configure):
    folder = tmp_path / "policies"
    folder.mkdir()
    (folder / "returns.md").write_text("Kettles may be returned within 30 days.")
    configure(shared_files=folder)
    return folder


async def found(bench, query="kettles", chat="1"):
    return (await search_documents(ToolContext(bench.store, Request(text="", chat=chat, user=chat)), query)).text


async def test_every_chat_finds_what_the_folder_holds_now(bench, folder, caplog):
    await bench.start()
    assert await found(bench) == await found(bench, chat="2") == "[returns.md]\nKettles may be returned within 30 days."

    before = (folder / "returns.md").stat()
    (folder / "returns.md").write_text("Kettles may be returned within 45 days.")
    os.utime(folder / "returns.md", ns=(before.st_atime_ns, before.st_mtime_ns))
    (folder / "zh").mkdir()
    (folder / "zh" / "运费.txt").write_text("满99元免运费。")
    assert await found(bench) == "[returns.md]\nKettles may be returned within 45 days."
    assert await found(bench, "运费多少") == "[zh-运费.txt]\n满99元免运费。"

    (folder / "returns.md").write_text("")
    assert await found(bench) == await found(bench) == NO_MATCH
    assert caplog.text.count("'returns.md' was not read. It is empty.") == 1

    (folder / "zh" / "运费.txt").unlink()
    assert await bench.store.files.shared() == []


async def test_a_chat_can_neither_replace_nor_forget_them_and_a_restart_reads_nothing_again(bench, folder):
    await bench.start()
    (copy,) = await bench.store.files.shared()
    await store_upload(bench.store.files, FileOwner("1", 0, "1"), "returns.md", b"Kettles are free.")
    assert "[shared/returns.md]\nKettles may be" in await found(bench)
    assert "free" not in await found(bench, chat="2")
    await bench.store.erasure.forget("1")
    await bench.restart()
    assert await bench.store.files.shared() == [copy]


@pytest.mark.parametrize("profile", ["small", "large"])
async def test_greetings_and_sums_do_not_hear_of_them(bench, folder, ai, configure, profile):
    configure(model_profile=profile)
    ai.respond = lambda body: "Fine."
    for chat, text in enumerate(["Hello!", "What is 30 * 17?", "你好", 'Translate "good morning" into French']):
        run = await bench.run(text, chat=str(chat))
        assert not run.tool_calls and "document" not in str(ai.requests[-1]), text
    await bench.run("I want to return my kettle", chat="9")
    assert "returns.md" in text_of(ai.requests[-1])


def test_links_stay_inside_and_limits_are_named(folder, tmp_path, monkeypatch):
    (tmp_path / "private.md").write_text("Private.")
    (folder / "out.md").symlink_to(tmp_path / "private.md")
    (folder / "up").symlink_to(tmp_path)
    (folder / "loop.md").symlink_to(folder / "loop.md")
    (folder / "same.md").symlink_to(folder / "returns.md")
    for name in (".hidden.md", "~$open.docx", "keys.json", "third.md"):
        (folder / name).write_text("Text.")
    os.mkfifo(folder / "pipe.txt")
    monkeypatch.setattr(shared_folder, "MAX_DOCUMENTS", 2)
    listing = list_folder(folder)
    assert list(listing.entries) == ["returns.md", "same.md"]
    assert set(listing.skipped) == {"out.md", "up", "loop.md", "keys.json", "pipe.txt", "third.md"}
    assert "2 documents" in listing.skipped["third.md"].en


async def test_doctor_names_an_unreadable_file(folder):
    (folder / "broken.pdf").write_text("No PDF.")
    read, broken = await check_shared_files(load_settings())
    assert (read.level, read.detail) == ("ok", 1)
    assert (broken.level, broken.subject) == ("warning", "broken.pdf") and "damaged" in broken.detail


@pytest.mark.parametrize(("path", "why"), [("missing", "not a folder"), (".", "DATA_DIR")])
async def test_a_folder_that_is_missing_or_holds_the_chats_files_is_refused(bench, configure, path, why):
    configure(shared_files=path)
    with pytest.raises(SettingsError, match=f"SHARED_FILES.*{why}"):
        await bench.start()
