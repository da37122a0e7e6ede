"""Removes from a model's answer what it repeats of a report, which the user gets as computed."""

import re

_TITLE = re.compile(r"\A##? .*")
_LABEL = re.compile(r"#+ .*|\*\*[^*.!。！]+\*\*|.*[:：]\**|-{3,}")  # a line that only introduces the next block


def without_repeats(answer: str, reported: str) -> str:
    """Return the answer without its title, what it repeats of the reports, and the headings of what it repeats."""
    from markdown_it import MarkdownIt  # slow to import

    lines, reported_lines = answer.split("\n"), {line.strip() for line in reported.split("\n")} - {""}
    blocks = [token for token in MarkdownIt().enable("table").parse(answer) if token.level == 0]
    kept: list[str] = []
    text = ""
    for block in reversed(blocks):
        if block.map is None:
            continue
        own, next_is_kept = lines[slice(*block.map)], bool(text)
        if block.type == "table_open":
            repeated = [row for row in own[2:] if any(_cells(row) <= _cells(line) for line in reported_lines)]
            own = [] if 2 * len(repeated) >= len(own[2:]) else own
        elif block.type != "fence":
            own = [line for line in own if line.strip() not in reported_lines]
        text = "\n".join(own).rstrip()
        if _LABEL.fullmatch(text) and not next_is_kept:
            text = ""
        kept.insert(0, _TITLE.sub("", text) if block is blocks[0] else text)
    return "\n\n".join(filter(None, kept))


def _cells(row: str) -> set[str]:
    """Return the cells of a table's row, without emphasis, signs and separators."""
    return set(re.sub(r"[^\w.|]|\.0+\b", "", row).split("|")) - {""}
