"""Backups and erasure."""
