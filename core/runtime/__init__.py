"""Runs a request: the engine, the journal, and recorded model and tool steps."""
