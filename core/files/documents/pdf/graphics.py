"""Reads a page's lines, fills and pictures from PDFium."""

from ctypes import c_float, c_int, c_uint
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import pypdfium2.raw as pdfium
from pypdfium2 import PdfMatrix, PdfPage

from core.files.documents.pdf.geometry import Box, upright

THIN = 3.0  # points; a thinner shape is a line
WHITE = 245  # of 255, in red, green and blue
CIRCLE = 13  # points in its path: a start, and four curves of three
MAX_SEGMENTS = 5000  # a longer path is a drawing, and is not searched for lines

Point = tuple[float, float]


@dataclass
class Graphics:
    rules: list[Box] = field(default_factory=list)  # horizontal and vertical lines
    fills: list[Box] = field(default_factory=list)  # areas that are not white
    images: list[Box] = field(default_factory=list)
    curves: list[Box] = field(default_factory=list)  # curved and slanted strokes
    squares: list[Box] = field(default_factory=list)  # of the size of a tick box


def read_graphics(page: PdfPage, turns: int) -> Graphics:
    graphics = Graphics()
    identity = PdfMatrix()
    for index in range(pdfium.FPDFPage_CountObjects(page.raw)):
        _add(graphics, pdfium.FPDFPage_GetObject(page.raw, index), identity, turns)
    return graphics


def _add(graphics: Graphics, item: Any, outer: PdfMatrix, turns: int) -> None:
    kind = pdfium.FPDFPageObj_GetType(item)
    if kind == pdfium.FPDF_PAGEOBJ_TEXT:
        return
    if kind == pdfium.FPDF_PAGEOBJ_FORM:  # PDFium limits how deeply these nest
        matrix = _matrix(item).multiply(outer)
        for index in range(pdfium.FPDFFormObj_CountObjects(item)):
            _add(graphics, pdfium.FPDFFormObj_GetObject(item, index), matrix, turns)
        return
    sides = c_float(), c_float(), c_float(), c_float()
    pdfium.FPDFPageObj_GetBounds(item, *sides)
    box = Box(*upright(turns, *outer.on_rect(*(side.value for side in sides))))
    if kind == pdfium.FPDF_PAGEOBJ_IMAGE:
        graphics.images.append(box)
    elif kind == pdfium.FPDF_PAGEOBJ_SHADING:
        graphics.fills.append(box)
    elif min(box.width, box.height) <= THIN:
        graphics.rules.append(box)
    else:
        _add_path(graphics, item, box, _matrix(item).multiply(outer), turns)


def _add_path(graphics: Graphics, path: Any, box: Box, matrix: PdfMatrix, turns: int) -> None:
    filled, stroked = c_int(), c_int()
    pdfium.FPDFPath_GetDrawMode(path, filled, stroked)
    if filled.value and not _is_white(path):
        graphics.fills.append(box)
    if pdfium.FPDFPath_CountSegments(path) > MAX_SEGMENTS:
        graphics.curves.append(box)
        return
    for points in _subpaths(path, matrix):
        whole = _around(points, turns)
        if min(whole.width, whole.height) <= THIN:
            graphics.rules.append(whole)
            continue
        sides = [_around(list(ends), turns) for ends in pairwise(points)]
        straight = [side for side in sides if min(side.width, side.height) < 0.5]
        if stroked.value:
            graphics.rules += straight
        if 2 * _length(straight) < _length(sides) or len(points) == CIRCLE:
            graphics.curves.append(whole)
        elif 6 < whole.width < 18 and abs(whole.width - whole.height) < 1 and len(points) > 4:
            graphics.squares.append(whole)


def _length(sides: list[Box]) -> float:
    return sum(side.width + side.height for side in sides)


def _subpaths(path: Any, matrix: PdfMatrix) -> list[list[Point]]:
    subpaths: list[list[Point]] = []
    x, y = c_float(), c_float()
    for index in range(pdfium.FPDFPath_CountSegments(path)):
        segment = pdfium.FPDFPath_GetPathSegment(path, index)
        pdfium.FPDFPathSegment_GetPoint(segment, x, y)
        if not subpaths or pdfium.FPDFPathSegment_GetType(segment) == pdfium.FPDF_SEGMENT_MOVETO:
            subpaths.append([])
        subpaths[-1].append(matrix.on_point(x.value, y.value))
    return subpaths


def _around(points: list[Point], turns: int) -> Box:
    xs, ys = zip(*points, strict=True)
    return Box(*upright(turns, min(xs), min(ys), max(xs), max(ys)))


def _matrix(item: Any) -> PdfMatrix:
    pdfium.FPDFPageObj_GetMatrix(item, matrix := pdfium.FS_MATRIX())
    return PdfMatrix.from_raw(matrix)


def _is_white(item: Any) -> bool:
    red, green, blue, alpha = c_uint(), c_uint(), c_uint(), c_uint()
    pdfium.FPDFPageObj_GetFillColor(item, red, green, blue, alpha)
    return min(red.value, green.value, blue.value) >= WHITE
