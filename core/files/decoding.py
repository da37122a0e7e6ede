"""Bytes to text, for files that do not say how they are encoded."""

import codecs
import io
import re
import unicodedata
from contextlib import suppress

from core.files.remarks import UnreadableFile, remark

# UTF-32 first: its little-endian mark begins with UTF-16's.
MARKS = (
    (codecs.BOM_UTF32_LE, "UTF-32"),
    (codecs.BOM_UTF32_BE, "UTF-32"),
    (codecs.BOM_UTF16_LE, "UTF-16"),
    (codecs.BOM_UTF16_BE, "UTF-16"),
)
SAMPLE = 32_000
MOST_CONTROLS = 0.02  # of the characters; random bytes have a tenth
LEAST_PLAUSIBLE = 0.7
CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1e]")
# Each encoding, with the one that holds its characters and the range of codes that everyday text keeps to.
EVERYDAY = {
    "GB18030": ("gb2312", b"\xa1", b"\xd8"),
    "Big5": ("cp950", b"\xa1", b"\xc7"),
    "Shift_JIS": ("cp932", b"\x81", b"\x99"),
}
CODECS = {"Big5": "cp950", "Shift_JIS": "cp932"}  # Windows' supersets
HANGUL = re.compile("[가-힣]")
COMMON_HANGUL = frozenset("이다는의에가하고을를지기서사로한자리도수시대인정일구부상름울품량금액명매격날짜")


def decode(data: bytes) -> tuple[str, str]:
    """The text, and the name of its encoding."""
    text, name = _unicode(data) or _legacy(data)
    sample = text[:SAMPLE].rstrip("\0")
    if len(CONTROL.findall(sample)) > MOST_CONTROLS * len(sample):
        raise UnreadableFile(remark("file.corrupt"))
    return text.lstrip("\ufeff").replace("\0", "").rstrip("\x1a"), name


def _unicode(data: bytes) -> tuple[str, str] | None:
    for mark, name in MARKS:
        if data.startswith(mark):
            return data.decode(name, "replace"), name
    if codec := _unmarked_utf16(data[:SAMPLE]):
        return data.decode(codec, "replace"), "UTF-16"
    with suppress(UnicodeDecodeError):
        return data.decode(), "UTF-8"
    text = _telling_lines(data).decode(errors="replace")
    bad = text.count("\ufffd")
    good = len(text) - len(text.encode("ascii", "ignore")) - bad
    # Other encodings form a valid sequence by chance far less often than they fail to.
    return (data.decode(errors="replace"), "UTF-8") if good >= 2 * bad or data.startswith(codecs.BOM_UTF8) else None


def _unmarked_utf16(head: bytes) -> str | None:
    """Spaces, digits and line ends have a zero byte, always on the same side."""
    for codec, high, low in (("utf-16-le", head[1::2], head[::2]), ("utf-16-be", head[::2], head[1::2])):
        if high.count(0) > max(low.count(0), len(high) / 100):
            text = head.decode(codec, "replace")
            strange = sum(unicodedata.category(each) in ("Cn", "Co") or each == "\ufffd" for each in text)
            if strange <= len(text) / 100 and (high.count(0) > len(high) / 4 or "\n" in text):
                return codec
    return None


def _legacy(data: bytes) -> tuple[str, str]:
    sample = _telling_lines(data)
    scores = {name: _plausibility(sample, name) for name in EVERYDAY}
    name = max(scores, key=scores.__getitem__)
    if _korean(sample):
        name = "cp949"
    elif scores[name] < LEAST_PLAUSIBLE:
        name = "Windows-1252" if _western(sample) else _guess(sample)
    return data.decode(CODECS.get(name, name), "replace"), name


def _telling_lines(data: bytes) -> bytes:
    lines: dict[bytes, None] = {}
    size = 0
    for line in io.BytesIO(data.replace(b"\r", b"\n")):
        if not line.isascii() and line not in lines:
            lines[line] = None
            if (size := size + len(line)) > SAMPLE:
                break
    return b"".join(lines)[: 2 * SAMPLE]


def _plausibility(sample: bytes, name: str) -> float:
    """The share of non-ASCII characters that are everyday ones. Misread text is full of rare ones."""
    codec, first, last = EVERYDAY[name]
    text = sample.decode(CODECS.get(name, name), "replace")
    wide = [each for each in text if not each.isascii()]
    if not wide or text.count("\ufffd") > (len(wide) + 12) / 20:
        return 0
    codes = [each.encode(codec, "ignore") for each in wide]
    # An accent and the letter after it can pass for one character, but then in the middle of a Latin word.
    in_words = sum(
        (found[0] or found[1]).encode(codec, "ignore")[1:].isalpha()
        for found in re.findall(r"(?<=[A-Za-z])([^\0-\x7f])(?![^\0-\x7f])|(?<![^\0-\x7f])([^\0-\x7f])(?=[a-z])", text)
    )
    score = (sum(len(code) == 2 and first <= code < last for code in codes) - in_words) / len(wide)
    if name == "GB18030":  # traditional characters are at home in it too, and its kana are what Big5 turns into
        score -= len(re.findall("[ぁ-ヶ]", text)) / len(wide)
        return max(score, _plausibility(text.encode("cp950", "replace"), "Big5") - 0.1 if _in_big5(text) else 0)
    return score


def _in_big5(text: str) -> bool:
    return text.encode("cp950", "replace").count(b"?") - text.count("?") <= len(text) / 200


def _korean(sample: bytes) -> bool:
    """Korean uses the very codes of everyday Chinese, so only the frequency of its syllables tells."""
    text = sample.decode("cp949", "replace")
    wide = sum(not each.isascii() for each in text)
    common = sum(each in COMMON_HANGUL for each in text)
    return len(set(text) & COMMON_HANGUL) >= 4 and common > wide / 5 and len(HANGUL.findall(text)) > 0.95 * wide


def _western(sample: bytes) -> bool:
    """Accents come singly, where other scripts come in runs. The guesser is unsure of short Western text."""
    runs = re.findall(rb"[\x80-\xff]+", sample)
    inside_words = re.findall(rb"[A-Za-z][\x81\x8d\x8f\x90\x9d\xb3\xb9\xbf\xf0\xfd\xfe][a-z]", sample)
    return sum(map(len, runs)) < 2 * len(runs) and len(inside_words) <= len(runs) / 50


def _guess(sample: bytes) -> str:
    from charset_normalizer import from_bytes

    usual = ["gb18030", "cp950", "cp932", "euc_jp", "cp949", "cp874", "koi8_r", *(f"cp125{n}" for n in range(9))]
    best = from_bytes(sample, cp_isolation=usual).best()
    if best is None:
        raise UnreadableFile(remark("file.corrupt"))
    names = {"gb18030": "GB18030"} | {codec: name for name, codec in CODECS.items()}
    return names.get(best.encoding, best.encoding.replace("cp125", "Windows-125"))
