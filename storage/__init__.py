"""The SQLite database and the folder of stored files."""
