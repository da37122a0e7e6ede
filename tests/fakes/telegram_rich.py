"""What the Bot API takes as a rich message, and the same message as plain text for tests to read."""

from tests.fakes.telegram_rules import is_url, require

MAX_CHARACTERS, MAX_BLOCKS, MAX_DEPTH, MAX_COLUMNS = 32768, 500, 16, 20
STYLES = {"bold", "italic", "underline", "strikethrough", "spoiler", "code", "url"}
# A block's required and optional fields. The real server knows more types, which the bot must never send.
BLOCKS = {
    "paragraph": ({"text"}, set()),
    "heading": ({"text", "size"}, set()),
    "pre": ({"text"}, {"language"}),
    "blockquote": ({"blocks"}, set()),
    "table": ({"cells"}, {"is_bordered", "is_striped", "is_compact"}),
}


def accept_rich(message):
    """The message as text: a blank line between blocks, and " | " between a table's cells."""
    require(isinstance(message, dict), "rich message must be non-empty")
    require(not message.keys() & {"markdown", "html", "media"}, "this server takes blocks, in which nothing is parsed")
    require(message.get("blocks"), "RICH_MESSAGE_CONTENT_REQUIRED")
    texts = []
    text = _blocks(message["blocks"], 1, texts)
    require(text.strip(), "RICH_MESSAGE_CONTENT_REQUIRED")
    require(sum(map(len, texts)) <= MAX_CHARACTERS, "rich message is too long")
    require(_count(message["blocks"]) <= MAX_BLOCKS, "rich message has too many blocks")
    return text


def _count(blocks):
    return sum(1 + len(block.get("cells", ())) + _count(block.get("blocks", ())) for block in blocks)


def _blocks(blocks, depth, texts):
    require(isinstance(blocks, list) and blocks, "can't parse InputRichBlock: expected an array")
    return "\n\n".join(_block(block, depth, texts) for block in blocks)


def _block(block, depth, texts):
    require(isinstance(block, dict) and block.get("type") in BLOCKS, "can't parse InputRichBlock: unsupported type")
    required, optional = BLOCKS[block["type"]]
    require(required <= block.keys() <= {"type", *required, *optional}, f"can't parse InputRichBlock: {list(block)}")
    require(block.get("size", 1) in range(1, 7), "can't parse InputRichBlock: invalid size")
    if "blocks" in block:
        return _blocks(block["blocks"], depth + 1, texts)
    if "text" in block:
        return _text(block["text"], depth + 1, texts)
    require(block["cells"] and all(1 <= len(row) <= MAX_COLUMNS for row in block["cells"]), "invalid table size")
    return "\n".join(" | ".join(_cell(cell, depth + 1, texts) for cell in row) for row in block["cells"])


def _cell(cell, depth, texts):
    require(cell.get("align") in ("left", "center", "right"), "can't parse PageBlockTableCell: invalid align")
    require(cell.get("valign") in ("top", "middle", "bottom"), "can't parse PageBlockTableCell: invalid valign")
    return _text(cell.get("text", ""), depth, texts)


def _text(node, depth, texts):
    require(depth <= MAX_DEPTH, "rich message is nested too deeply")
    if isinstance(node, str):
        texts.append(node)
        return node
    if isinstance(node, list):
        return "".join(_text(item, depth, texts) for item in node)
    require(isinstance(node, dict) and node.get("type") in STYLES and "text" in node, "Unsupported rich text type")
    require(node["type"] != "url" or is_url(node.get("url", "")), "wrong HTTP URL")
    return _text(node["text"], depth + 1, texts)
