"""What runs on uploaded tables: queries, charts and exports. Heavy libraries load only in a child process."""
