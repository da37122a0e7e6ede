"""The terminal front end: chat, ask, eval and the listings."""
