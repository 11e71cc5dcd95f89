"""Generated estimators beside iminuit with a hand-written, parallel numba likelihood, on 10⁶ points.

Compiling is outside the timing on both sides. iminuit starts a fifth away from the true values, and skips its
standard errors. It needs the `bench` extra.
"""

import math

import numba
import numpy as np
from iminuit import Minuit
from scipy import stats
from timing import duration, fastest, heading, row

import symmle

compiled = numba.njit(parallel=True, fastmath=True)


@compiled
def weibull(y, k, s):
    total = 0.0
    for i in numba.prange(len(y)):
        z = math.log(y[i] / s)
        total += math.exp(k * z) - (k - 1) * z
    return total - len(y) * math.log(k / s)


@compiled
def cauchy(y, m, s):
    total = 0.0
    for i in numba.prange(len(y)):
        total += math.log(1 + ((y[i] - m) / s) ** 2)
    return total + len(y) * math.log(math.pi * s)


@compiled
def student(y, v, m, s):
    total = 0.0
    for i in numba.prange(len(y)):
        total += math.log(1 + ((y[i] - m) / s) ** 2 / v)
    constant = math.lgamma((v + 1) / 2) - math.lgamma(v / 2) - math.log(s * math.sqrt(v * math.pi))
    return (v + 1) / 2 * total - len(y) * constant


@compiled
def gamma(y, a, s):
    total = 0.0
    for i in numba.prange(len(y)):
        total += y[i] / s - (a - 1) * math.log(y[i])
    return total + len(y) * (math.lgamma(a) + a * math.log(s))


STUDENT = "gamma((v+1)/2)/(gamma(v/2)*sqrt(v*pi)*s)*(1+((y-m)/s)**2/v)**(-(v+1)/2)"
CASES = [
    (weibull, stats.weibull_min(1.4, scale=6), {"k": 1.4, "s": 6}, "k/s*(y/s)**(k-1)*exp(-(y/s)**k)"),
    (cauchy, stats.cauchy(3, 1.5), {"m": 3, "s": 1.5}, "1/(pi*s*(1+((y-m)/s)**2))"),
    (student, stats.t(4, 2, 3), {"v": 4, "m": 2, "s": 3}, STUDENT),
    (gamma, stats.gamma(3.5, scale=2), {"a": 3.5, "s": 2}, "y**(a-1)*exp(-y/s)/(gamma(a)*s**a)"),
]


def migrad(function, y, truth):
    minuit = Minuit(
        lambda *values: function(y, *values), *(1.2 * v for v in truth.values()), name=list(truth)
    )
    minuit.errordef, minuit.strategy = Minuit.LIKELIHOOD, 0
    for name in set(truth) - {"m"}:
        minuit.limits[name] = (1e-9, None)
    return -minuit.migrad().fval


def main():
    heading("family", "symmle", "iminuit", "ratio")
    for function, frozen, truth, density in CASES:
        y, estimator = frozen.rvs(10**6, random_state=np.random.default_rng(3)), symmle.estimator(density)
        assert estimator(y).loglik >= migrad(function, y, truth) - 1e-4
        theirs = fastest(lambda f=function, y=y, truth=truth: migrad(f, y, truth), 2)
        ours = fastest(lambda y=y, estimator=estimator: estimator(y).estimates, 2)
        row(function.__name__, duration(ours), duration(theirs), f"{theirs / ours:.1f}×")


if __name__ == "__main__":
    main()
