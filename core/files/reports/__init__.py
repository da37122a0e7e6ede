"""Reports on a table: code chooses the columns, runs the queries and lays out the text and charts."""
