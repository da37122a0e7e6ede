"""Queries that search or total the stored runs and lessons."""
