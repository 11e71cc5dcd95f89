"""Times `symmle check` on one submission and on 200 different ones, each as a whole process."""

from __future__ import annotations

import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

DENSITY = "theta*x**(theta-1), 0 < x < 1"
SUBMISSIONS = 200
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


def seconds(*paths: Path) -> float:
    start = time.perf_counter()
    command = [sys.executable, "-m", "symmle", "check", DENSITY, "--work", *map(str, paths)]
    if (done := subprocess.run(command, capture_output=True, check=False)).returncode > 1:
        raise SystemExit(done.stderr.decode())
    return time.perf_counter() - start


def main() -> None:
    rng = random.Random(1)
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.txt") for number in range(SUBMISSIONS)]
        for path in paths:
            path.write_text(submission(rng), encoding="utf-8")
        one = sorted(seconds(path) for path in paths[:5])[2]
        many = seconds(*paths)
    print(
        f"one submission {one:.2f} s, {SUBMISSIONS} submissions {many:.2f} s: {many / one:.1f} times as long"
    )


if __name__ == "__main__":
    main()
