"""What the user can say about a file. Each field is the flag of the same name, and settles one ambiguity."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class ReadOptions:
    drop_missing: bool = False
    decimal: Literal[".", ","] | None = None
    delimiter: str | None = None
    """One character, or `tab`, `space` or `none`."""

    header: bool | None = None
    skip: int = 0
    """Lines at the top that are no part of the table."""

    sheet: str | None = None
    totals: Literal["drop", "keep"] | None = None
