"""Checks of an answer by code: figures, citations, claims, stated limits and Python tests."""
