"""Reads a PDF by position. PDFium says what is drawn where, and the layout is worked out here. Start at reader.py."""

from core.files.documents.pdf.reader import read_pdf

__all__ = ["read_pdf"]
