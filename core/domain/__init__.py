"""Plain data that every other folder uses. It imports nothing else of ours."""
