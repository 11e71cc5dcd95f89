import copy
import pickle
import subprocess
import sys

import pytest

import symmle

UNTOUCHED = """
import copyreg, pickle, matplotlib, mpmath, numpy, sympy, scipy.stats

def state():
    x = sympy.Symbol("x")
    settings = {key: matplotlib.rcParams[key] for key in matplotlib.rcParams if key != "backend"}
    reducers = {kind for kind in copyreg.dispatch_table if kind.__module__.startswith("sympy")}
    return pickle.dumps(abs(x) > 1), reducers, settings, mpmath.mp.dps, numpy.geterr()

before = state()
import symmle
symmle.fit("1/theta", [1.0, 2.0]).render("html")
symmle.check("poisson", "ybar")
assert state() == before
"""


def test_using_symmle_changes_nothing_for_other_code():
    subprocess.run([sys.executable, "-c", UNTOUCHED], check=True)


@pytest.mark.parametrize("copied", [lambda x: pickle.loads(pickle.dumps(x)), copy.deepcopy])
def test_copies_keep_the_support(copied):
    fit = symmle.fit("exponential", [1.0, 3.0])
    for estimator in (copied(fit).estimator, copied(fit.estimator), symmle.estimator(copied(fit.model))):
        with pytest.raises(symmle.SymmleError, match="row 2"):
            estimator([1.0, -0.5])
    assert copied(fit.distribution()).pdf(-1.0) == 0
