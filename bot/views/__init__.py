"""Turns runs and records into text and buttons, in the user's language."""
