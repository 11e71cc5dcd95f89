"""The commands, run as a user runs them: their flags, results and exit statuses."""

import csv
import io
import json
import math
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from symmle.cli import data_flags, main

EXPONENTIAL = "'theta*exp(-theta*y)'"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(line, status=0, **settings):
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False, **settings)
    assert result.exit_code == status, result.output
    return result


def result_of(line, **settings):
    return json.loads(run(f"{line} --format json", **settings).stdout)


def test_derive_prints_the_steps_without_colour():
    result = run("derive 'exp(-l)*l**y/factorial(y)'")
    for expected in ("y = 0, 1, 2, …", "Inferred: the support", "−n·l + (Σyᵢ)·ln l − Σ ln yᵢ!", "l̂ = ȳ"):
        assert expected in result.stdout
    assert "\x1b" not in result.stdout
    assert not result.stderr


@pytest.mark.parametrize("at", ["--at l=7 --at l=9", "--at l=7,l=18/2", "--at 7,9"])
def test_derive_evaluates_the_likelihood(at):
    result = result_of(f"derive 'exp(-l)*l**y/y!' --values 6,8 --values 10 {at}")
    assert [point["likelihood"] for point in result["at"]] == pytest.approx([0.001378964, 0.001423158])
    assert result["fit"]["estimates"] == {"l": 8}


def test_a_likelihood_of_zero_is_valid_json():
    [point] = result_of("derive '1/theta, 0 < y < theta' --values 1,3 --at 2")["at"]
    assert point == {"params": {"theta": 2}, "likelihood": 0, "loglik": None}


def test_a_likelihood_too_small_for_a_float_is_printed():
    assert "L = 5.075959×10⁻⁴³⁵" in run(f"derive {EXPONENTIAL} --values 400,600 --at 1").stdout


def test_model_flags_reach_the_model():
    flags = "--known m=5 --assume '1/2 <= p <= 1' --support '0 <= k <= m' --discrete --var k"
    model = result_of(f"derive 'binomial(m,k)*p^k*(1-p)^(m-k)' {flags}")["model"]
    assert (model["var"], model["known"], model["support"]) == ("k", {"m": 5}, "0 <= k <= 5")
    assert not {"support", "discrete", "var"} & set(model["inferred"])


def test_a_density_and_values_may_start_with_a_minus():
    assert result_of("fit '-t*exp(-t*y)/(-1)' --values 1,3")["estimates"] == pytest.approx({"t": 0.5})
    assert result_of("fit --values -1,-3 normal")["estimates"] == pytest.approx({"mu": -2, "sigma": 1})


@pytest.mark.parametrize("values", ["6 8 -2", "6, 8, -2", "6,8 --values -2"])
def test_values_need_no_quotes(values):
    assert result_of(f"fit normal --values {values}")["estimates"]["mu"] == pytest.approx(4)


def test_a_second_sample_shares_the_parameter():
    line = f"fit {EXPONENTIAL} --also '2*theta*exp(-2*theta*x)' --values y=1,2 --values x=1,1,2"
    assert result_of(line)["estimates"] == pytest.approx({"theta": 5 / 11})


@pytest.mark.parametrize("flag", ["--censored lost", "--event died"])
@pytest.mark.parametrize("big", [0, 10**6], ids=["streamed", "in memory"])
def test_fit_reads_weights_and_censoring_from_a_file(flag, big, monkeypatch):
    monkeypatch.setattr(data_flags, "_BIG_BYTES", big)
    Path("d.csv").write_text("t,count,lost,died\n1,2,0,1\n2,1,0,1\n3,2,1,0\n")
    fit = result_of(f"fit {EXPONENTIAL} d.csv --column t --weights count {flag}")
    assert fit["estimates"] == pytest.approx({"theta": 3 / 10})
    assert fit["se"] == pytest.approx({"theta": 0.3 / math.sqrt(3)})


def test_fit_reads_standard_input_and_reports_dropped_rows_apart():
    result = run("fit poisson - --drop-missing --format csv", input="y\n6\nNA\n10\n")
    assert list(csv.reader(io.StringIO(result.stdout)))[1][:3] == ["lambda", "8.0", "2.0"]
    assert "1" in result.stderr


def test_a_fit_on_an_edge_has_no_standard_error():
    fit = result_of("fit '1/theta, 0 < y < theta' --values 1,3")
    assert (fit["estimates"], fit["se"], fit["status"]) == ({"theta": 3}, {"theta": None}, "boundary")


@pytest.mark.parametrize("command", ["fit", "derive"])
def test_no_maximum_has_status_one(command):
    assert run(f"{command} normal --values 2,2,2", status=1).stderr.startswith("No estimate:")


@pytest.mark.parametrize(("answer", "status"), [("1/ybar", 0), ("n/sum(y)", 0), ("ybar", 1)])
def test_check_says_by_its_status_whether_an_answer_is_right(answer, status):
    assert ("Right." in run(f"check {EXPONENTIAL} --answer {answer}", status).stdout) == (status == 0)


def test_check_marks_a_map_estimate_under_a_prior():
    line = f"check {EXPONENTIAL} --prior 'exp(-theta)' --answer 'map(theta) = n/(sum(y) + 1)'"
    assert result_of(line)["correct"]


def test_check_marks_many_files_although_one_is_missing():
    Path("good.txt").write_text("mle(theta) = 1/mean(y)")
    Path("=bad.txt").write_text("We differentiate.\nscore(theta) = n/theta + sum(y)")
    run(f"check {EXPONENTIAL} --work good.txt =bad.txt gone.txt -o marks.csv", status=1)
    rows = csv.DictReader(Path("marks.csv").read_text(encoding="utf-8").splitlines())
    assert [(row["work"], row["result"], row["line"]) for row in rows] == [
        ("good.txt", "right", ""),
        ("'=bad.txt", "wrong", "2"),
        ("gone.txt", "unreadable", ""),
    ]


def test_plot_writes_the_picture_that_the_ending_names():
    run("plot poisson --values 6,8,10 -o l.png")
    assert Path("l.png").read_bytes().startswith(b"\x89PNG")


def test_export_writes_the_language_that_the_ending_names():
    assert "def fit(" in run(f"export {EXPONENTIAL}").stdout
    run(f"export {EXPONENTIAL} -o fit.R")
    assert "<- function(" in Path("fit.R").read_text(encoding="utf-8")


def test_a_listed_family_can_be_named():
    family = result_of("families")["families"][0]
    assert result_of(f"derive '{family['call']}'")["model"]["discrete"] == family["discrete"]


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("derive 'exp(-l)*l**y/factoral(y)'", '^^^^^^^^\nDid you mean "factorial"?'),
        ("derive poisson --suport 'y > 0'", "--support"),
        ("derive poisson --values 1 --at lambda=big", "needs a number"),
        ("derive normal --values 1,2 --at 3", "NAME=3"),
        ("derive poisson -o answer.docx", "no format has the ending"),
        ("derive poisson -o nowhere/answer.txt", "cannot write"),
        ("fit poisson", "there are no data"),
        ("fit poisson gone.csv", "gone.csv"),
        ("fit poisson gone.csv --values 1", "given twice"),
        ("fit poisson --values 1,2 --values w=3,4", "nothing uses"),
        ("fit poisson --values 1,2 --values e=1,2 --event e", "1 for an event"),
        ("fit poisson --values 1,-2", "-2"),
        ("fit normal --values 1,2 --fix mu=1,mu=2", "twice"),
        ("check poisson", "--answer"),
        ("plot poisson --values 1 -o l.gif", ".png"),
    ],
)
def test_bad_input_gets_one_message_and_status_two(line, complaint):
    result = run(line, status=2)
    assert complaint in result.stderr.replace("−", "-")
    assert not result.stdout
