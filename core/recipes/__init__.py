"""Turning finished runs into calls that can be repeated on today's data, for recipes and watches."""
