"""The errors that a user can cause. Each message names the cause and the remedy."""

from __future__ import annotations


class SymmleError(Exception):
    """Bad input: the density, an option or the data cannot be used as given."""


class NoMaximum(SymmleError):
    """The data have no maximum-likelihood estimate under this model."""


class ReadError(SymmleError):
    """Text that cannot be read. `span` is the half-open range of the culprit in `text`."""

    def __init__(self, cause: str, text: str, span: tuple[int, int], remedy: str = "") -> None:
        super().__init__(cause, text, span, remedy)
        self.cause, self.text, self.span, self.remedy = cause, text, span, remedy

    def __str__(self) -> str:
        start, end = self.span
        first = max(0, start - 60)
        shown = "".join(c if c.isprintable() else " " for c in self.text[first : start + 60])
        marks = " " * (start - first) + "^" * max(1, min(end - start, 60))
        return f"{self.cause}\n    {shown}\n    {marks}\n{self.remedy}".rstrip()
