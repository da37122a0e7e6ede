"""Draws one chat of the stand-in Telegram server as a phone would roughly show it. Needs chromium.

    picture(tg.conversation(chat), Path("chat.png"))

It draws what the server received: entities, rich blocks, photos, albums, documents and buttons.
"""

import base64
import subprocess
import tempfile
from html import escape
from itertools import groupby
from pathlib import Path

from PIL import Image, ImageChops

from tests.fakes.telegram import Sent

WIDTH, MAX_HEIGHT, SCALE = 375, 6000, 2
TAGS = {"bold": "b", "italic": "i", "strikethrough": "s", "code": "code", "pre": "pre", "text_link": "a", "url": "a"}
TAGS |= {"blockquote": "blockquote", "expandable_blockquote": "blockquote", "paragraph": "p"}
STYLE = """
html { background: #fff }
body { margin: 0; padding: 4px 8px 10px; box-sizing: border-box; background: #d5e3d0; color: #111;
  font: 14px/1.35 system-ui, "WenQuanYi Micro Hei", sans-serif }
.message { width: fit-content; max-width: 335px; margin-top: 6px }
.person { margin-left: auto }
.bubble { padding: 7px 10px; border-radius: 14px; background: #fff; white-space: pre-wrap; overflow-wrap: anywhere }
.person .bubble { background: #e3fdc9 }
.photos { display: grid; gap: 2px; border-radius: 14px; overflow: hidden }
.photos img { width: 100% }
.file { display: flex; gap: 9px; align-items: center; font-weight: bold }
.file::before { content: "↓"; flex: 0 0 34px; line-height: 34px; border-radius: 50%; text-align: center;
  color: #fff; background: #3d95db }
.file small { display: block; font-weight: normal; color: #778 }
.buttons { display: flex; gap: 3px; margin-top: 3px }
.buttons span { flex: 1; padding: 7px 4px; border-radius: 8px; text-align: center; color: #fff; background: #7d9878 }
pre, code { font: 13px/1.35 monospace }
pre { display: inline-block; width: 100%; box-sizing: border-box; margin: 0; padding: 5px 7px; border-radius: 6px;
  white-space: pre-wrap; background: #eef3f8 }
pre span { display: inline-block; width: 2ch }
code, a { color: #23689f }
blockquote { margin: 3px 0; padding: 3px 8px; border-left: 3px solid #3d95db; border-radius: 5px; background: #eaf3fb }
p, h4, table { margin: 0 0 8px }
.bubble > :last-child { margin-bottom: 0 }
h4 { font-size: 16px }
table { width: 100%; border-collapse: collapse; font-size: 13px; overflow-wrap: normal }
td, th { padding: 3px 6px; border: 1px solid #dde2e7; vertical-align: top }
tr:nth-child(odd) { background: #f3f6f9 }
"""


def picture(messages, path):
    """Write a PNG of the messages, which are as `FakeTelegram.conversation` returns them."""
    with tempfile.TemporaryDirectory() as folder:
        source, shot = Path(folder, "chat.html"), Path(folder, "chat.png")
        source.write_text(page(messages), "utf-8")
        command = ["chromium", "--headless", "--no-sandbox", "--hide-scrollbars", f"--user-data-dir={folder}/profile"]
        command += ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]
        command += [f"--window-size=600,{MAX_HEIGHT}", f"--force-device-scale-factor={SCALE}", f"--screenshot={shot}"]
        subprocess.run([*command, source.as_uri()], check=True, capture_output=True, timeout=120)
        with Image.open(shot) as opened:
            image = opened.convert("RGB")
    image.crop(ImageChops.invert(image).getbbox()).save(path, optimize=True)  # all around the chat is white


def page(messages):
    albums = groupby(messages, lambda message: getattr(message, "album", None) or id(message))
    body = "".join(_message(list(album)) for _, album in albums)
    return f'<!doctype html><meta charset="utf-8"><style>{STYLE}</style><body style="width: {WIDTH}px">{body}'


def _message(album):
    first = album[0]
    if not isinstance(first, Sent):
        return f'<div class="message person"><div class="bubble">{_from_person(first)}</div></div>'
    if first.is_photo:
        images = (f'<img src="data:image/png;base64,{base64.b64encode(sent.content).decode()}">' for sent in album)
        content = f'<div class="photos">{"".join(images)}</div>'
    else:
        file = _file(first.filename, len(first.content)) if first.filename else ""
        text = _rich(first.rich["blocks"]) if first.rich else _with_entities(first.text, first.entities)
        content = f'<div class="bubble">{file}{text}</div>'
    for row in first.keyboard:
        labels = "".join(f"<span>{escape(button['text'])}</span>" for button in row)
        content += f'<div class="buttons">{labels}</div>'
    return f'<div class="message">{content}</div>'


def _from_person(message):
    file = ""
    if document := message.get("document"):
        file = _file(document["file_name"], document["file_size"])
    elif photo := message.get("photo"):
        file = _file("Photo", photo[-1]["file_size"])
    return file + escape(message.get("text") or message.get("caption", ""))


def _file(name, size):
    return f'<div class="file"><span>{escape(name)}<small>{size / 1024:.1f} KB</small></span></div>'


def _with_entities(text, entities):
    html, offset = "", 0
    known = [entity for entity in entities if entity["type"] in TAGS]
    for character in text:
        html += "".join(f"<{TAGS[entity['type']]}>" for entity in known if entity["offset"] == offset)
        offset += len(character.encode("utf-16-le")) // 2
        # In a pre block a Chinese character takes two columns, whichever fonts this machine has.
        html += f"<span>{character}</span>" if character >= "\u2e80" else escape(character)
        ended = (entity for entity in reversed(known) if entity["offset"] + entity["length"] == offset)
        html += "".join(f"</{TAGS[entity['type']]}>" for entity in ended)
    return html


def _rich(node):
    if isinstance(node, str):
        return escape(node)
    if isinstance(node, list):
        return "".join(map(_rich, node))
    if node["type"] == "table":
        return "<table>" + "".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in node["cells"]) + "</table>"
    tag = "h4" if node["type"] == "heading" else TAGS[node["type"]]
    return f"<{tag}>{_rich(node.get('blocks') or node['text'])}</{tag}>"


def _cell(cell):
    tag = "th" if cell.get("is_header") else "td"
    return f'<{tag} style="text-align: {cell["align"]}">{_rich(cell["text"])}</{tag}>'
