"""The commands harm no file, and pass over none."""

import csv
import json
import os
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from symmle.cli import main

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs links and pipes")


@pytest.fixture(autouse=True)
def in_folder_with_inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("class/late").mkdir(parents=True)
    Path("class/late/dee.txt").write_text("ybar")
    Path("d.txt").write_text("y\n3\n5\n")
    os.link("d.txt", "hard.svg")
    os.symlink("d.txt", "soft.txt")


def run(line, status, **settings):
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False, **settings)
    assert result.exit_code == status, result.output
    return result


@pytest.mark.parametrize(
    "line",
    [
        "fit poisson d.txt -o soft.txt",
        "derive poisson --data soft.txt -o class/../d.txt",
        "plot poisson d.txt -o hard.svg",
        "check poisson --work class -o class/late/dee.txt",
    ],
)
def test_an_input_is_not_written_over(line):
    assert "same file" in run(line, 2).stderr
    assert (Path("d.txt").read_text(), Path("class/late/dee.txt").read_text()) == ("y\n3\n5\n", "ybar")


def test_everything_in_a_class_folder_is_marked_or_named():
    Path("class/eve").mkdir()
    Path("class/.fay.txt").write_text("ybar")
    Path("class/gus.docx").write_bytes(b"PK\0\0")
    os.symlink("gone.txt", "class/hal.txt")
    os.symlink(".", "class/loop")
    os.mkfifo("class/pipe")
    result = run("check poisson --work class --format csv", 1)
    marks = {row["work"]: row["result"] for row in csv.DictReader(result.stdout.splitlines())}
    unreadable = [f"class/{name}" for name in ("eve", "gus.docx", "hal.txt", "loop", "pipe")]
    assert marks == {"class/late/dee.txt": "right"} | dict.fromkeys(unreadable, "unreadable")
    assert ".fay.txt" in result.stderr


@pytest.mark.parametrize(("marks", "rate"), [("dead=0", 2 / 10), ("dead=1", 1 / 10)])
def test_the_mark_of_censoring_can_be_stated(marks, rate):
    data = "y,dead\n2,1\n3,1\n5,0\n"
    assert '"dead=0"' in run("fit exponential - --censored dead", 2, input=data).stderr
    result = run(f"fit exponential - --censored {marks} --format json", 0, input=data)
    assert json.loads(result.stdout)["estimates"]["lambda"] == pytest.approx(rate)


@pytest.mark.parametrize(
    ("flags", "data"),
    [
        ("-", "y,load\n1,2\n3,4\n"),
        ("- --column t --column load=2", "t,kg\n1,2\n3,4\n"),
        ("--values 1,3 --values load=2,4", None),
    ],
)
def test_a_name_that_is_a_column_is_not_estimated(flags, data):
    result = run(f"fit 'b*load*exp(-b*load*y)' {flags} --format json", 0, input=data)
    assert json.loads(result.stdout)["estimates"] == pytest.approx({"b": 2 / (1 * 2 + 3 * 4)})
