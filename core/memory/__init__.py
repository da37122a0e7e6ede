"""The rules for what is remembered between runs: the conversation, standing facts, lessons and precedents."""
