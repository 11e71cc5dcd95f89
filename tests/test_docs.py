"""Every command and snippet in the README and the docs runs, in the order that its page gives."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RUN_ELSEWHERE = re.compile(r"pip install|symmle serve|benchmarks/")  # by CI, the page's tests, and by hand


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    )


def run(arguments, folder):
    shutil.copytree(ROOT / "examples", folder / "examples")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "PYTHONUTF8": "1", "MPLBACKEND": "Agg"}
    done = subprocess.run(arguments, cwd=folder, env=environment, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr
    assert "Traceback" not in done.stderr
    return done.stdout


def pages_with(language):
    return [pytest.param(page, id=page.stem) for page in PAGES if blocks(page, language)]


@pytest.mark.skipif(not shutil.which("bash"), reason="the commands are written for a POSIX shell")
@pytest.mark.parametrize("page", pages_with("sh"))
def test_commands_run(page, tmp_path):
    lines = [line for line in "".join(blocks(page, "sh")).splitlines() if not RUN_ELSEWHERE.search(line)]
    marks_may_be_wrong = 'symmle() { command symmle "$@" || [ "$?$1" = 1check ]; }'
    run(["bash", "-ec", "\n".join([marks_may_be_wrong, *lines])], tmp_path)


@pytest.mark.parametrize("page", pages_with("python"))
def test_snippets_run(page, tmp_path):
    run([sys.executable, "-c", "\n".join(blocks(page, "python"))], tmp_path)


def test_the_readme_shows_what_the_command_prints(tmp_path):
    printed = run([sys.executable, "-m", "symmle", "derive", "exp(-l)*l**y/factorial(y)"], tmp_path)
    assert blocks(PAGES[0], "text")[0].split() == printed.split()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)[^)]*\)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
