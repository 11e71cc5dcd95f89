"""Do visits to a doctor vary more than a Poisson law allows? A frequency table and two nested models.

The data are from the RAND Health Insurance Experiment: see data/README.md.
"""

from pathlib import Path

import numpy as np

import symmle

visits, count = np.loadtxt(Path(__file__).parent / "data" / "doctor_visits.csv", delimiter=",", skiprows=1).T

poisson = symmle.fit("exp(-m)*m**y/y!", visits, weights=count)
spread = symmle.fit("gamma(y+r)/(gamma(r)*y!) * (r/(r+m))**r * (m/(r+m))**y", visits, weights=count)
print(spread.summary(tau="P(y = 0)", test=poisson))

print("\nvisits  observed   Poisson  negative binomial")
for y, observed in zip(visits[:6], count, strict=False):
    print(f"{y:6.0f}  {observed:8.0f}  {poisson.n * poisson.pmf(y):8.0f}  {spread.n * spread.pmf(y):17.0f}")
