"""Text to SymPy and back. Knows nothing of probability."""
