"""Guarded HTTP for the tools that reach the web."""
