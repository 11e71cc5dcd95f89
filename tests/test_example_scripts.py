"""The scripts on real data run, and reach the maxima that SciPy finds."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy import optimize, stats

EXAMPLES = Path(__file__).parents[1] / "examples"


def run(name):
    return runpy.run_path(str(EXAMPLES / f"{name}.py"))


def greatest(loglik, start):
    return -optimize.minimize(lambda point: -loglik(*point), start, method="Nelder-Mead", tol=1e-8).fun


def test_strike_durations(capsys):
    script = run("strike_durations")
    days = script["days"]
    k, _, s = stats.weibull_min.fit(
        stats.CensoredData.right_censored(np.minimum(days, 60), days > 60), floc=0
    )
    assert script["early"].estimates == pytest.approx({"k": k, "s": s}, rel=1e-4)
    assert "test of k = 1" in capsys.readouterr().out


def test_doctor_visits(capsys):
    script = run("doctor_visits")
    best = greatest(lambda r, p: script["count"] @ stats.nbinom.logpmf(script["visits"], r, p), [1, 0.3])
    assert script["spread"].loglik == pytest.approx(best)
    assert "equal mixture" in " ".join(capsys.readouterr().out.split())


def test_food_spending():
    script = run("food_spending")
    food, income = script["food"], script["income"] / 1000
    best = greatest(lambda k, m, b: stats.gamma.logpdf(food, k, scale=m * income**b / k).sum(), [50, 600, 1])
    assert script["fit"].loglik == pytest.approx(best)
    assert script["fit"].interval("b").high < 1
