"""Made-up homework for timing `check`."""

import random

DENSITY = "theta*x**(theta-1), 0 < x < 1"
SUMS = ("Σ ln x_i", "sum(log(x))", r"\sum_{i=1}^n \ln x_i", "ln ∏x_i")
STEPS = (
    ("L(θ) = θ^n ∏x_i^(θ-1)", r"L = \theta^n \prod_{i=1}^n x_i^{\theta-1}", "L = θ^({k}n) ∏x_i^(θ-1)"),
    ("l(θ) = n ln θ + (θ-1) {S}", "ln L = n log θ + θ {S} + {k}", "l = n ln θ + {k}(θ-1) ln Σx_i"),
    ("dl/dθ = n/θ + {S} = 0", "l'(θ) = ({k}n + {k}θ {S})/({k}θ)", "dl/dθ = n/θ - {k} {S}"),
    ("n/θ = -{S}", "{k}n + {k}θ {S} = 0", "n θ = -{k} {S}"),
    ("θ̂ = -n/({S})", "So the MLE is -{k}n/({k} {S})", "θ̂ = (n - {k})/({S})"),
)
"""Two right ways and a wrong way to write each step. A random k keeps the submissions from repeating."""


def submission(rng: random.Random) -> str:
    slip = rng.randrange(2 * len(STEPS))  # half of the class slips somewhere
    lines = (ways[2] if at == slip else rng.choice(ways[:2]) for at, ways in enumerate(STEPS))
    return "\n".join(lines).replace("{S}", rng.choice(SUMS)).replace("{k}", str(rng.randrange(2, 1000)))
