"""Writes the files that users are sent: text, spreadsheets, Word, PDF and HTML."""
