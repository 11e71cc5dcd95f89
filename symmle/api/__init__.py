"""The public functions and results: thin joins of the layers below."""
