"""Intervals, tests, moments and simulation from the command line."""

import json
import shlex

import pytest
from click.testing import CliRunner

import symmle
from symmle.cli import main

VALUES = [3.1, 4.7, 1.2, 6.3, 2.8]
FIT = "fit 'exp(-y/s)/s' --values 3.1,4.7,1.2,6.3,2.8"
SIMULATE = "simulate 1/theta --at theta=2 --reps 500"


def run(line):
    return CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)


def test_fit_flags_reach_the_summary():
    flags = "--tau 'median, P(Y>2)' --level 0.9 --interval bootstrap --reps 200 --seed 3 --test s=2"
    result = run(f"{FIT} {flags} --format json")
    options = {"method": "bootstrap", "reps": 200, "seed": 3, "test": {"s": 2}}
    assert (
        json.loads(result.stdout)
        == symmle.fit("exp(-y/s)/s", VALUES).summary(["median", "P(Y>2)"], 0.9, **options).to_dict()
    )


def test_fit_by_moments():
    result = run("fit 1/theta --values 1,2,3 --method moments --format json")
    assert json.loads(result.stdout)["estimates"] == {"theta": 4}


def test_simulate_prints_figures_and_draws_them(tmp_path):
    result = run(
        f"{SIMULATE} --n 5,20 --seed 4 --formula 'min(y) + max(y)' --format json --plot {tmp_path}/u.svg"
    )
    expected = symmle.simulate("1/theta", {"theta": 2}, [5, 20], 500, 4, "min(y) + max(y)")
    assert json.loads(result.stdout) == expected.to_dict()
    assert "<svg" in (tmp_path / "u.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{FIT} --level 95", "between 0 and 1"),
        (f"{FIT} --method moments --test s=1", "--test needs"),
        (f"{FIT} --method moments --interval wald", "bootstrap"),
        (SIMULATE, "--n 10,100"),
        (f"{SIMULATE} --n ten", "whole numbers"),
        (f"{SIMULATE} --n 5 --design x", "x=1,2,3"),
        (f"{SIMULATE} --n 5 --plot u.doc", ".png"),
    ],
)
def test_bad_flag_exits_with_2(line, message):
    result = run(line)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
