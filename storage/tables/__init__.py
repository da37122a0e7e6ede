"""One module for each table, holding its SQL."""
