"""Does food take a smaller share of a larger income? A regression with a density of one's own.

The data are Engel's 235 Belgian households of 1857 (Koenker and Bassett, 1982): see data/README.md.
"""

from pathlib import Path

import numpy as np

import symmle

income, food = np.loadtxt(Path(__file__).parent / "data" / "engel.csv", delimiter=",", skiprows=1).T

# A gamma law of shape k, whose mean is m at an income of 1,000 francs and grows as the income to the power b.
mean = "(m*(x/1000)**b)"
density = f"(k/{mean})**k * y**(k-1) * exp(-k*y/{mean}) / gamma(k)"
fit = symmle.fit(density, {"y": food, "x": income}, support="y > 0", assume="k > 0, m > 0, x > 0")
print(fit.summary(test="b = 1"))

low, high = fit.interval("b", method="bootstrap", reps=1000, seed=1)
print(f"\nThe bootstrap, which does not rely on the gamma law, puts b between {low:.2f} and {high:.2f}.")
low, high = fit.ppf([0.1, 0.9], x=800)
print(f"At an income of 800 francs, four households in five spend {low:.0f} to {high:.0f} on food.")
