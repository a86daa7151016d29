import shlex
from typing import NamedTuple

import pytest

from graphwalks.app.cli import main
from graphwalks.formats import write_ply
from tests.cli.sheet import FACES, VERTICES


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command line in a folder that holds `sheet.ply`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GRAPHWALKS_DEVICE", "cpu")
    (tmp_path / "sheet.ply").write_bytes(write_ply(VERTICES, FACES))

    def run(line):
        status = 0
        try:
            main(shlex.split(line))
        except SystemExit as exit:
            status = exit.code
        return Outcome(status, *capsys.readouterr())

    return run
