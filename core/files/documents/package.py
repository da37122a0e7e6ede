"""A zip archive of XML parts, such as a Word file, which can be edited before anydoc reads it."""

import io
import posixpath
from typing import TYPE_CHECKING
from zipfile import ZipFile

from lxml import etree
from lxml.etree import _Element as Element

from core.files.documents.marks import RESERVED
from core.files.remarks import UnreadableFile, remark

if TYPE_CHECKING:
    import anydoc

MAX_UNPACKED_MEGABYTES = 200
MAX_PARTS = 20_000
MAX_TAGS = 4_000_000  # in one part, opening and closing


class Package:
    def __init__(self, data: bytes) -> None:
        self._archive = ZipFile(io.BytesIO(data))
        entries = self._archive.infolist()
        if len(entries) > MAX_PARTS:
            raise UnreadableFile(remark("document.too_complex"))
        if sum(entry.file_size for entry in entries) > MAX_UNPACKED_MEGABYTES * 2**20:
            raise UnreadableFile(remark("document.unpacks_too_large", megabytes=MAX_UNPACKED_MEGABYTES))
        self.names = {entry.filename for entry in entries}
        self._parsed: dict[str, Element] = {}

    def part(self, name: str) -> Element:
        """Return a part's root, or an empty element if there is no such part. Changes to it are kept."""
        if name not in self.names:
            return etree.Element("absent")
        if name not in self._parsed:
            self._parsed[name] = _parse(self._read(name))
        return self._parsed[name]

    def related(self, name: str) -> dict[str, tuple[str, str]]:
        """Return the kind and the name of each part that this one refers to, by the reference's id."""
        folder, file = posixpath.split(name)
        found = {}
        for link in self.part(posixpath.join(folder, "_rels", f"{file}.rels")):
            target = posixpath.normpath(posixpath.join(folder, link.get("Target", ""))).lstrip("/")
            found[link.get("Id", "")] = (link.get("Type", "").rpartition("/")[2], target)
        return found

    def convert(self, kind: "anydoc.Format") -> "anydoc.Document":
        """Read the package as it now is. Its parts cannot be used afterwards."""
        parts = {}
        for name in sorted(self.names):
            if name in self._parsed:
                parts[name] = etree.tostring(self._parsed.pop(name), encoding="utf-8")
            else:
                parts[name] = self._read(name) if name.endswith((".xml", ".rels")) else b""  # pictures are not read
        return convert(parts, kind)

    def _read(self, name: str) -> bytes:
        with self._archive.open(name) as file:
            return file.read(self._archive.getinfo(name).file_size)  # without a size, a false one is noticed too late


def convert(parts: dict[str, bytes], kind: "anydoc.Format") -> "anydoc.Document":
    import anydoc

    with ZipFile(data := io.BytesIO(), "w") as archive:
        while parts:
            archive.writestr(*parts.popitem())
    try:
        return anydoc.to_document(data.getvalue(), kind)
    except anydoc.ResourceLimitError:
        raise UnreadableFile(remark("document.too_complex")) from None


def check_tags(data: bytes) -> None:
    if data.count(b"<") > MAX_TAGS:
        raise UnreadableFile(remark("document.too_complex"))


def _parse(data: bytes) -> Element:
    check_tags(data)
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        if error.code == etree.ErrorTypes.ERR_NO_MEMORY:
            raise MemoryError from None
        if error.code == etree.ErrorTypes.ERR_RESOURCE_LIMIT:
            raise UnreadableFile(remark("document.too_complex")) from None
        raise
    if root.getroottree().docinfo.doctype:  # Office writes none, and its entities could expand without end
        raise UnreadableFile(remark("file.corrupt"))
    for text in root.iter("{*}t"):
        if RESERVED.search(text.text or ""):
            text.text = RESERVED.sub("", text.text or "")
    return root


def local_name(element: Element) -> str:
    """Return the tag without its namespace, which differs between strict and transitional files."""
    return str(element.tag).rpartition("}")[2]


def attribute(element: Element | None, name: str = "val") -> str:
    """Return an attribute in any namespace, or "" if it or the element is absent."""
    pairs = () if element is None else element.items()
    return next((value for key, value in pairs if key.rpartition("}")[2] == name), "")


def find(element: Element, path: str) -> Element | None:
    """Return the first element at a path such as "pPr/pStyle", in any namespace."""
    return element.find("/".join(f"{{*}}{step}" for step in path.split("/")))


def every(root: Element, *names: str) -> list[Element]:
    """Return the elements of these names at any depth, as a list, so that they can be changed in a loop."""
    return list(root.iter(*(f"{{*}}{name}" for name in names)))


def is_inside(element: Element, *names: str) -> bool:
    return next(element.iterancestors(*(f"{{*}}{name}" for name in names)), None) is not None


def remove(element: Element) -> None:
    element.clear()  # lxml takes quadratic time to move a large subtree out of its document
    if (parent := element.getparent()) is not None:
        parent.remove(element)
