import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from core.domain.files import Passage
from core.domain.records import Contents, FileOwner
from core.files.documents.retrieval import find_passages
from core.memory.lesson_ranking import recall_lessons
from core.memory.precedents import similar_precedents
from core.text.chinese_variants import unify_chinese
from core.text.keywords import _vocabulary, keywords
from core.text.words import COMMON_CHINESE, normalize, search_form
from storage.database import MIGRATIONS, SQL_FUNCTIONS
from storage.search.history import RunFilter
from storage.store import open_store

SEARCHES = {
    "请假 报销": "員工請假須提前三天，報銷須附單據。",
    "请假": "員工請假須提前三天，報銷須附單據。",
    "申請 發票": "申请时须附发票。",
    "账户": "款項匯入指定帳戶。",
    "卫生间": "衞生間在二樓。",
    "人力": "\u2f08\u2f12資源部",  # Kangxi radicals
    "部门 市长": "各部\u2ed4向市\u2ed1彙報",  # radicals of the supplement
    "民生": "關注\u2ea0\u2f63",
    "旅行": "\uf983\ufa08補貼",  # compatibility ideographs
    "葛城": "葛\U000e0100城分店",
    "vpn": "連接ＶＰＮ之後",
}


async def test_a_passage_is_found_however_it_is_written_and_is_shown_as_written(tmp_path):
    async with open_store(tmp_path) as store:
        passages = [Passage(text) for text in dict.fromkeys(SEARCHES.values())]
        path = await store.files.write("a.txt", b"a")
        file = await store.files.add(FileOwner("1", 0, "1"), path, Contents("document"), passages)
        for query, text in SEARCHES.items():
            assert await find_passages(store.files, [file.id], query, 1) == [(file.id, Passage(text))], query


def test_everyday_words_weigh_the_same_in_both_scripts():
    assert keywords("請問這個發票為什麼不能報銷") == keywords("请问这个发票为什么不能报销")
    listed = "".join(_vocabulary()) + COMMON_CHINESE.pattern
    assert unify_chinese(listed) == listed


def test_a_converted_character_converts_no_further():
    once = search_form("".join(map(chr, [*range(0x2E80, 0x2FD6), *range(0x4E00, 0xA000)])))
    assert [each for each in once if search_form(each) != each] == []


def test_text_without_chinese_does_not_load_the_converter():
    code = "import sys, core.text.words as w; w.words('café 5€'); sys.exit('opencc' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.fixture
def released(tmp_path, monkeypatch):
    """A database of version 5, whose indexes hold the characters as they were written."""
    request, lesson = "整理報銷單據", "發票必須蓋章"
    with monkeypatch.context() as patch, closing(sqlite3.connect(tmp_path / "thrice.db")) as db, db:
        patch.setattr("core.text.words.unify_chinese", normalize)
        for function in SQL_FUNCTIONS:
            db.create_function(function.__name__, -1, function)
        db.executescript(";".join(script.read_text("utf-8") for script in MIGRATIONS[:5]) + ";PRAGMA user_version = 5")
        db.execute(
            "INSERT INTO runs (chat, topic, user, request, worker, created, status, mode, stop_reason, answer)"
            " VALUES ('1', 0, '1', ?, 'w', 0, 'finished', 'react', 'done', 'Done.')",
            [json.dumps({"text": request, "chat": "1", "user": "1"})],
        )
        precedent = {"run": 1, "request": request, "mode": "react", "why": "passed", "plan": []}
        db.executescript(f"""
            INSERT INTO run_index (rowid, tags, words) VALUES (1, tags('1', '1', 'react'), tokens('{request}'));
            INSERT INTO lessons (id, chat, key, text, proven, created) VALUES (1, '1', 'k', '{lesson}', 1, 0);
            INSERT INTO lesson_terms VALUES (1, '1', '發票', 1, 1, 1);
            INSERT INTO precedents VALUES (1, '1', 1, '{json.dumps(precedent)}');
            INSERT INTO precedent_terms VALUES ('1', '報銷', 1);
            INSERT INTO files (id, chat, topic, user, name, kind, folder, size, contents, created, ready, after_run)
            VALUES (1, '1', 0, '1', '手冊.txt', 'document', 'f', 1, '{{"kind": "document"}}', 0, 1, 0);
            INSERT INTO passages VALUES (1, 1, 0, '', '員工請假'), (2, 1, 0, '', 'Sick leave');
            INSERT INTO passage_index (rowid, terms) VALUES (1, '手冊 員工 工請 請假'), (2, '手冊 sick leave');
        """)


async def test_what_the_release_indexed_is_found_in_both_scripts(released, tmp_path):
    async with open_store(tmp_path) as store:
        for query, count in (("请假", 1), ("請假", 1), ("手册", 2), ("sick", 1), ("txt", 0)):
            assert len(await store.files.search([1], query, 5)) == count, query
        for request, question in (("整理报销单据", "发票盖章了吗"), ("整理報銷單據", "發票蓋章了嗎")):
            assert len(await store.history.find(RunFilter("1", words=request), 5)) == 1
            assert len(await similar_precedents(store.precedents, "1", request)) == 1
            assert [lesson.text for lesson in await recall_lessons(store.lessons, "1", question, 3)] == ["發票必須蓋章"]
