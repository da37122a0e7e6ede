"""Parses a time or a crontab line into a spec to store, and computes when a spec fires."""
