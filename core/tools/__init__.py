"""The `tool` decorator, the registry, and the tools themselves."""
