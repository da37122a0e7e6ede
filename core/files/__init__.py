"""The users' files: reading tables and documents, querying them, and writing reports."""
