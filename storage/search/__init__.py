"""Full-text search, and the queries that list and total past runs."""
