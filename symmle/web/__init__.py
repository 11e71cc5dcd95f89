"""The local page: a thin view over the public API and the HTML report."""
