"""Is a strike more likely to end the longer it has lasted? A lifetime model, a test, and censoring.

The data are 62 strikes in US manufacturing (Bureau of Labor Statistics; Kennan, 1985): see data/README.md.
"""

from pathlib import Path

import numpy as np

import symmle

days = np.loadtxt(Path(__file__).parent / "data" / "strikes.csv", skiprows=1)
weibull = symmle.estimator("k/s*(y/s)**(k-1)*exp(-(y/s)**k)")

# With k = 1 the chance of a settlement is the same on every day.
print(weibull(days).summary(tau=["median", "P(y > 100)"], test="k = 1"))

# Had the records been closed after 60 days, the longer strikes would be censored.
early = weibull(np.minimum(days, 60), censored=days > 60)
low, high = early.interval("median")
print(f"\nFrom the first 60 days alone, the median lies between {low:.1f} and {high:.1f} days.")
