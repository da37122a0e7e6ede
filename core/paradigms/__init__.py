"""The ways of thinking, one file each, and the table that lists them."""
