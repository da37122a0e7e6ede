"""Turns the bytes of a file or a web page into text."""

# The codecs that chardet may choose from, with the name that users are shown. More choices make more wrong guesses.
ENCODINGS = {
    "ascii": "UTF-8",
    "utf-8": "UTF-8",
    "utf-8-sig": "UTF-8",
    "utf-16": "UTF-16",
    "utf-16-le": "UTF-16",
    "utf-16-be": "UTF-16",
    "utf-32": "UTF-32",
    "gb18030": "GB18030",
    "big5hkscs": "Big5",
    "cp932": "Shift_JIS",
    "cp949": "cp949",
    "cp1252": "Windows-1252",
    "cp1251": "Windows-1251",
}


class NotText(ValueError):
    """The bytes are binary data."""


def decode(data: bytes) -> tuple[str, str]:
    """Return the text and the name of its encoding. Bytes that are invalid in that encoding become U+FFFD."""
    import chardet

    # Plain ASCII lines fit nearly every encoding, and many of them drown out a GBK header.
    lines = data.splitlines(keepends=True)
    sample = lines[:1] + [line for line in lines[1:] if not line.isascii() or b"\0" in line]
    codec = chardet.detect(
        b"".join(sample),
        max_bytes=len(data) + 1,  # the default is the first 200 kB
        include_encodings=ENCODINGS,
        no_match_encoding="utf-8",
        compat_names=False,
    )["encoding"]
    if codec is None:
        raise NotText
    text = data.decode(codec, "replace")
    # Exports leave a second byte order mark, NUL padding or a DOS end-of-file mark.
    return text.lstrip("\ufeff").replace("\0", "").rstrip("\x1a"), ENCODINGS[codec]
