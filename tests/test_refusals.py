import pytest
import sympy as sp

from symmle.refusals import Refused, refusals

x = sp.Symbol("x")


@pytest.mark.parametrize(
    "call",
    [
        lambda: sp.Max(0, sp.zoo),
        lambda: sp.Lt(sp.I, 1),
        lambda: bool(x > 0),
        lambda: float(sp.I),
        lambda: sp.Poly(sp.sin(x), x),
    ],
)
def test_a_value_that_sympy_declines_is_a_refusal(call):
    with pytest.raises(Refused), refusals():
        call()


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda: sp.factor(), TypeError),
        (lambda: sp.exp(1, 2), TypeError),
        (lambda: x + None, TypeError),
        (lambda: max([]), ValueError),
        (lambda: 1 / 0, ZeroDivisionError),
    ],
)
def test_a_bug_is_no_refusal(call, error):
    with pytest.raises(error), refusals():
        call()
