"""Runs queries, charts and exports on uploaded tables. Heavy libraries load only in a child process."""
