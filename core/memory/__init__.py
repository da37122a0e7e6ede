"""The rules for what is remembered between runs: the conversation, lessons and precedents."""
