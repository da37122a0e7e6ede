"""The OpenAI protocol as endpoints speak it."""
