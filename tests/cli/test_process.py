"""What shows only when the command runs as a process of its own."""

import contextlib
import os
import pty
import subprocess
import sys

import pytest

COMMAND = [sys.executable, "-c", "from graphwalks.app.cli import main; main()"]
QUERY = ["distances", "sheet.ply", "--source", "0", "--method", "search", "--metric", "edges"]

pytestmark = pytest.mark.usefixtures("run")


def imported_by(arguments):
    environment = {**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}
    done = subprocess.run([*COMMAND, *arguments], env=environment, capture_output=True, text=True, check=True)
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}


@pytest.mark.parametrize("command", [[], ["path"], ["serve"], ["train"]])
def test_help_imports_nothing_heavy(command):
    packages = imported_by([*command, "--help"])
    assert "typer" in packages
    assert not packages & {"numba", "scipy", "torch", "fastapi", "trimesh"}


def test_a_search_imports_no_torch():
    packages = imported_by(QUERY)
    assert "numba" in packages
    assert "torch" not in packages


def test_a_terminal_shows_progress_apart_from_the_answer():
    screen, terminal = pty.openpty()
    environment = {**os.environ, "TERM": "xterm"}
    with subprocess.Popen(
        [*COMMAND, *QUERY], env=environment, stdout=subprocess.PIPE, stderr=terminal
    ) as process:
        os.close(terminal)
        shown = b""
        # Linux reports the terminal's closing as an error.
        with contextlib.suppress(OSError):
            while piece := os.read(screen, 4096):
                shown += piece
        printed = process.stdout.read()
    os.close(screen)
    assert b"Measuring" in shown
    assert printed.startswith(b"metric")
