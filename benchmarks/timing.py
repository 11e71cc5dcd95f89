"""The clock and the table that the benchmarks share."""

import subprocess
import sys
import time


def fastest(call, budget=0.5, at_least=2):
    """Return the shortest time of repeated calls, in seconds."""
    times = []
    while len(times) < at_least or sum(times) < budget:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def process(*arguments, at_least=3, statuses=(0,)):
    """Return the shortest time of a whole Python process."""

    def run():
        done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)
        if done.returncode not in statuses:
            raise RuntimeError(done.stderr)

    return fastest(run, 0, at_least)


def command(*arguments, **options):
    return process("-m", "symmle", *arguments, **options)


def duration(seconds):
    return f"{seconds:.2f} s" if seconds >= 1 else f"{float(f'{seconds * 1e3:.3g}'):g} ms"


def heading(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
