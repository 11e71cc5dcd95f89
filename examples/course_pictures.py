"""Draw the pictures of a first course on maximum likelihood.

usage: python examples/course_pictures.py [FOLDER]
"""

import sys
from pathlib import Path

import numpy as np

import symmle

POISSON = "exp(-lambda)*lambda**y/factorial(y)"
BETA = "gamma(alpha+beta)/(gamma(alpha)*gamma(beta))*y**(alpha-1)*(1-y)**(beta-1)"

folder = Path(sys.argv[1] if len(sys.argv) > 1 else "pictures")
folder.mkdir(parents=True, exist_ok=True)

three = symmle.fit(POISSON, [6, 8, 10])
three.save_plot(folder / "poisson_likelihood.png", "likelihood")

twenty = symmle.fit(POISSON, [3, 4, 3, 4, 2, 1, 1, 2, 3, 6, 0, 1, 3, 0, 1, 2, 1, 1, 1, 5])
twenty.save_plot(folder / "poisson_loglik.png", "loglik")

uniform = symmle.fit("1/theta", [1.2, 0.4, 2.9, 2.2, 1.7], support="0 < y < theta")
uniform.save_plot(folder / "uniform_jump.png", "likelihood")

beta = symmle.fit(BETA, np.loadtxt(Path(__file__).parent / "data" / "beta200.csv", skiprows=1))
beta.save_plot(folder / "beta_contours.png", "contour")
beta.save_plot(folder / "beta_densities.png", "density")

print(f"Wrote five pictures to {folder}")
