"""Big files beside pandas and SciPy, and how time and memory grow with the data."""

import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv
from timing import command, duration, fastest, heading, process, row

import symmle

RNG = np.random.default_rng(5)
MODELS = {  # the density, a sampler, and SciPy's fit
    "Weibull": (
        "k/s*(y/s)**(k-1)*exp(-(y/s)**k)",
        lambda n: 4 * RNG.weibull(2.2, n),
        "weibull_min.fit(y, floc=0)",
    ),
    "normal": ("exp(-(y-m)**2/(2*s**2))/(s*sqrt(2*pi))", lambda n: RNG.normal(7, 2, n), "norm.fit(y)"),
}
PEER = "import sys, pandas; from scipy import stats; y = pandas.read_csv(sys.argv[1])['y'].to_numpy(); stats."


def files():
    heading("CSV of 10⁷ rows", "symmle fit", "pandas and SciPy", "ratio")
    for name, (density, draw, peer) in MODELS.items():
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "data.csv"
            csv.write_csv(pa.table({"y": draw(10**7)}), path)
            ours, theirs = command("fit", density, path), process("-c", PEER + peer, path, at_least=2)
        row(name, duration(ours), duration(theirs), f"{theirs / ours:.1f}×")


def extra_memory(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{peak / 1e6:.1f} MB"


def growth():
    heading("array", "10⁶", "10⁷", "10⁸", "growth in time", "extra memory")
    for name, (density, draw, _) in MODELS.items():
        estimator, times, memory = symmle.estimator(density), [], []
        for y in map(draw, (10**6, 10**7, 10**8)):
            times.append(fastest(lambda y=y, estimator=estimator: estimator(y).estimates))
            memory.append(extra_memory(lambda y=y, estimator=estimator: estimator(y).estimates))
        steps = f"{times[1] / times[0]:.1f}×, {times[2] / times[1]:.1f}×"
        row(name, *map(duration, times), steps, ", ".join(memory))


if __name__ == "__main__":
    files()
    growth()
