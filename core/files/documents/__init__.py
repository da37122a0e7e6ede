"""Reads PDF, Word, PowerPoint, HTML and text files into passages."""
