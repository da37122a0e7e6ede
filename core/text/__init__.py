"""Small helpers for text in English and Chinese."""
