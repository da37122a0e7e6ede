"""What is remembered between runs: the conversation, lessons and precedents."""
