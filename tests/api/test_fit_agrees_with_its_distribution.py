"""A fit's log-likelihood is that of its own distribution, and SciPy's, wherever it needs quadrature."""

import numpy as np
import pytest
from scipy import stats

import symmle


class Mixture:
    def __init__(self, *parts):
        self.parts = parts

    def __getattr__(self, method):
        return lambda x: np.mean([getattr(part, method)(x) for part in self.parts], axis=0)

    def draw(self, rng):
        return rng.permutation(np.concatenate([part.rvs(12, random_state=rng) for part in self.parts]))


def quartics(unit, *centres):
    return lambda m: Mixture(*(stats.gennorm(4, m + centre * unit, unit) for centre in centres))


def poissons(m):
    return Mixture(stats.poisson(m), stats.poisson(40 * m))


MODELS = [
    ("(exp(-(y-m)^4)+exp(-(y-m+5000)^4))/(4*gamma(5/4))", quartics(1, 0, -5000), 0, {}, True),
    ("exp(-(10^7*(y-m))^4)*10^7/(2*gamma(5/4))", quartics(1e-7, 0), 3e-6, {}, True),
    ("exp(-(y-m)^4)+exp(-(y-m-300)^4)", quartics(1, 0, 300), 0, {"normalize": True}, False),
    ("(exp(-m)*m^y+exp(-40*m)*(40*m)^y)/(2*y!)", poissons, 30, {}, False),
]


@pytest.mark.parametrize(("density", "family", "truth", "options", "truncated"), MODELS)
def test_loglik_is_the_sum_of_logpdf_log_sf_and_log_cdf(density, family, truth, options, truncated):
    discrete = "y!" in density
    values = family(truth).draw(np.random.default_rng(len(density)))
    floor = float(f"{np.sort(values)[2]:.10g}") if truncated else -np.inf
    values = values[values > floor]
    seen, right, left = values[4:], values[:2], values[2:4]
    fit = symmle.fit(
        density,
        np.r_[seen, right, -np.inf, -np.inf],
        upper=np.r_[seen, np.inf, np.inf, left],
        start={"m": truth},
        support="y = 0, 1, ..." if discrete else "-oo < y < oo",
        **options | ({"truncate": f"y > {floor!r}"} if truncated else {}),
    )
    own = fit.logpdf(seen).sum() + np.log(fit.sf(right)).sum() + np.log(fit.cdf(left)).sum()
    law = family(fit.estimates["m"])
    chances = np.r_[(law.pmf if discrete else law.pdf)(seen), law.sf(right), law.cdf(left) - law.cdf(floor)]
    assert fit.loglik == pytest.approx(own, abs=1e-6)
    assert fit.loglik == pytest.approx(np.log(chances / law.sf(floor)).sum(), abs=1e-6)
