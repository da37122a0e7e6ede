"""Built-in tools. Each file defines one tool, which has the file's name, and is found by `registry.builtin_tools`."""
