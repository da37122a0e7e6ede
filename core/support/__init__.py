"""Plumbing with nothing particular to Thrice: limited child processes, threads and retries."""
