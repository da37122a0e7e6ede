"""Reads PDF, Word and text files into passages."""
