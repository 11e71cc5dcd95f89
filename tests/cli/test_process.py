"""The command as a process: what it loads, and how it treats terminals, pipes and old encodings."""

import os
import subprocess
import sys

import pytest

from symmle.cli import main

SYMMLE = [sys.executable, "-m", "symmle"]
DERIVE = [*SYMMLE, "derive", "exp(-l)*l**y/factorial(y)"]


def test_help_and_version_load_neither_sympy_nor_numpy():
    lines = [["--version"], ["--help"], *([name, "--help"] for name in main.commands)]
    script = (
        f"import sys; from symmle.cli import main; [main(line, standalone_mode=False) for line in {lines}]; "
        "sys.exit(bool({'sympy', 'numpy'} & set(sys.modules)))"
    )
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert output.count("Examples:") == 1 + len(main.commands)


def test_a_stream_that_cannot_encode_symbols_gets_ascii():
    run = subprocess.run(
        DERIVE, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, check=True
    )
    assert "l_hat = ybar" in run.stdout.decode("ascii")


def test_a_reader_that_stops_early_is_no_error():
    with subprocess.Popen(DERIVE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_a_terminal_gets_colour():
    reader, writer = pytest.importorskip("pty", reason="needs a pseudo-terminal").openpty()
    env = {name: value for name, value in os.environ.items() if name != "NO_COLOR"} | {"TERM": "xterm"}
    with subprocess.Popen(DERIVE, stdout=writer, env=env), open(reader, "rb") as screen:
        os.close(writer)
        assert b"\x1b[1mModel" in screen.readline()
        while b"Proved" not in screen.readline():
            pass


@pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell")
def test_closed_streams_give_no_traceback():
    run = subprocess.run(["sh", "-c", '"$@" >&- <&-', "sh", *DERIVE], capture_output=True, check=False)
    assert (run.stderr, run.returncode) == (b"", 0)
