"""The list of named families, in any format."""

from __future__ import annotations

from typing import Any

from symmle.api.shown import Shown
from symmle.model.families import FAMILIES
from symmle.report import families
from symmle.report.document import Document


class Families(Shown):
    def document(self) -> Document:
        return families.document(FAMILIES)

    def to_dict(self) -> dict[str, Any]:
        return families.to_dict(FAMILIES)
