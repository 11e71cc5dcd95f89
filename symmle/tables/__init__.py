"""Files and pasted text, as people save them, to columns of numbers. Knows nothing of models."""
