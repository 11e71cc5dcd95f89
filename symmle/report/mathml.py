"""Formulas as MathML, with the spacing and line breaks that browsers do not supply."""

from __future__ import annotations

import re

import sympy as sp

from symmle.notation.print_latex import latex_pieces
from symmle.notation.prose import Chain

_THIN = '<mspace width="0.167em" />'
_MENDS = (
    (r' xmlns="[^"]*" display="inline"', ""),
    (r"<mo>(max|min)</mo>", r"<mi>\1</mi>"),
    (r"(<mi>[a-z]{2,}</mi>)(?=<m[insu])", rf"\1{_THIN}"),  # ln y
    (
        r"(</m(?:i|n|sub|sup|frac|row|over|sqrt)>|\)|&#x00029;</mo>)(?=<mi>[a-z]{2,}</mi>)",
        rf"\1{_THIN}",
    ),  # n ln
    (r"<mi>(&#x00(?:393|394|398|39B|39E|3A0|3A3|3A6|3A8|3A9|042);)", r'<mi mathvariant="normal">\1'),  # Γ, B
    (r'<mn mathvariant="bold">1</mn>', "<mn>&#x1D7CF;</mn>"),
    (r"<mi>&#x0007E;</mi>", "<mo>&#x0223C;</mo>"),
    (r'<mover>(.*?)<mo stretchy="true">&#x000AF;', r'<mover accent="true">\1<mo stretchy="false">&#x000AF;'),
    (r"<mo>&#x0005E;</mo>", '<mo stretchy="false">&#x002C6;</mo>'),
    (r"<mo>&#x0002F;</mo>", '<mo lspace="0" rspace="0">/</mo>'),
)


def mathml(formula: sp.Basic | Chain, indexed: bool = True, display: bool = False) -> str:
    """Return one element for each term, because browsers break a line between them but not inside."""
    first, *others = latex_pieces(formula, indexed)
    pieces = [_element(first), *(_infix(_element(piece)) for piece in others)]
    opening = '<math displaystyle="true">' if display else "<math>"
    return "<wbr>".join(piece.replace("<math>", opening, 1) for piece in pieces)


def _element(latex: str) -> str:
    from latex2mathml.converter import convert  # slow to import

    markup = convert(latex)
    for pattern, replacement in _MENDS:
        markup = re.sub(pattern, replacement, markup)
    return markup


def _infix(markup: str) -> str:
    """Space a leading sign as one that stands between two terms."""
    return markup.replace("<math><mrow><mo>", '<math><mrow><mo form="infix">', 1)
