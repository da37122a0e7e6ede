"""Reading the text of a model's replies."""
