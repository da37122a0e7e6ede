"""Scoring and exporting finished runs."""
