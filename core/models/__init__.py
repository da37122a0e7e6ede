"""Calls to language models, at an endpoint or on this machine."""
