"""The front ends, and the wiring from settings to a running engine."""
