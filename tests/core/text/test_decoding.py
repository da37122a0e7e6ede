import random

import pytest

from core.text.decoding import NotText, decode

SIMPLIFIED = "省份,城市,销量\n浙江,杭州,12\n广东,深圳,30\n"
TRADITIONAL = "縣市,產品,銷量\n臺北,電腦,12\n高雄,手機,30\n"
WESTERN = "Straße;Größe\nMüller;12\nCafé crème;30 €\n"


@pytest.mark.parametrize(
    ("text", "codec", "name"),
    [
        (SIMPLIFIED, "utf-8", "UTF-8"),
        (SIMPLIFIED, "utf-8-sig", "UTF-8"),
        (SIMPLIFIED, "utf-16", "UTF-16"),
        (SIMPLIFIED, "utf-16-le", "UTF-16"),
        (WESTERN, "utf-16-be", "UTF-16"),
        (SIMPLIFIED, "utf-32", "UTF-32"),
        (SIMPLIFIED, "gbk", "GB18030"),
        (TRADITIONAL, "gbk", "GB18030"),
        ("id,数\n1,2\n", "gbk", "GB18030"),
        ("姓名,型号\n张鑫,A型\n王婷,B型\n", "gbk", "GB18030"),
        ("a,b\n" + "1,2\n" * 60_000 + "合计,3\n", "utf-8", "UTF-8"),
        ("a,b\n1,2\n", "ascii", "UTF-8"),
        (TRADITIONAL, "big5", "Big5"),
        ("姓名,金額\n王小明,5\n", "big5", "Big5"),
        (WESTERN, "cp1252", "Windows-1252"),
        ("name\nMüller\nPérez\nSchäfer\n", "cp1252", "Windows-1252"),
        ("city\nMálaga\nSão Paulo\nÅland\n", "cp1252", "Windows-1252"),
        ("item,price\nBob’s tea,£5\n", "cp1252", "Windows-1252"),
        ("商品,売上\nりんご,12\nコーヒー,30\n", "cp932", "Shift_JIS"),
        ("이름,도시,금액\n김철수,서울,12\n이영희,부산,30\n", "cp949", "cp949"),
        ("Город,Продажи за месяц\nМосква,12\nНовосибирск,30\nКазань,4\n", "cp1251", "Windows-1251"),
    ],
    ids=lambda value: value[:12],
)
def test_text_comes_back_as_it_was_written(text, codec, name):
    assert decode(text.encode(codec)) == (text, name)


def test_a_bad_byte_spoils_only_its_own_place_when_no_other_encoding_fits():
    text = SIMPLIFIED + "付款方式,微信,优惠\n"
    assert decode(text.encode() + b"\xff\n") == (text + "\ufffd\n", "UTF-8")


def test_another_encoding_is_named_however_late_it_shows():
    text = "a,b\n" + "1,2\n" * 60_000 + "合计,3\n"
    assert decode(text.encode("gbk")) == (text, "GB18030")


@pytest.mark.parametrize("rows", [3, 300, 30_000])
@pytest.mark.parametrize(
    ("header", "codec"),
    [
        ("日期,销量,销售额", "gbk"),
        ("订单号,金额,数量", "gbk"),
        ("日期,銷量,金額", "big5"),
        ("Tag,Größe,Stück", "cp1252"),
    ],
)
def test_a_header_over_rows_of_numbers(header, codec, rows):
    text = f"{header}\r\n" + "".join(f"2026-01-05,{row},{row * 7}.5\r\n" for row in range(rows))
    assert decode(text.encode(codec))[0] == text


def test_nothing_is_empty_text():
    assert decode(b"") == ("", "UTF-8")


@pytest.mark.parametrize(
    "data",
    [random.Random(1).randbytes(4000), b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1\0\0\0\1"],
    ids=["noise", "picture"],
)
def test_binary_data_is_refused(data):
    with pytest.raises(NotText):
        decode(data)
