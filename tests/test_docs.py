"""Runs the `sh` and `python` blocks of the README and the docs.

A page's blocks run in order and share their variables and a folder, in which `hand.ply` is the sample shape.
`localhost:8000` stands for a real server that holds the sample. `graphwalks serve` must become ready, and is
then stopped. Lines that install or start containers (`SET_UP`) are left out, and so is a block that follows
the line `<!-- not run: the reason -->`.
"""

import gc
import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from graphwalks.formats import write_ply
from graphwalks.shapes.generated import sample_shape
from tests.servers import Process, Server, free_port, program

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

BLOCK = re.compile(
    r"(?P<marker><!-- not run: .+? -->\s*)?^```(?P<language>\w*)\n(?P<code>(?s:.*?))^```$", re.M
)
SHELLS = {"sh", "bash"}
DATA = {"json", "text", "yaml", "toml", "ini", "bibtex", "mermaid"}
SET_UP = re.compile(r"^(docker|make|git clone|cd graphwalks|\S*pip install|python3? -m venv)\b.*$", re.M)
SERVE = re.compile(r"^((?:\w+=\S+ )*)(\S*graphwalks serve\b(?! --help)[^#&\n]*).*$", re.M)
DOCUMENTED_SERVER = re.compile(r"(localhost|127\.0\.0\.1):8000")


def blocks_to_run(text):
    for block in BLOCK.finditer(text):
        if not block["marker"] and block["language"] not in DATA:
            line = text.count("\n", 0, block.start("code")) + 1
            assert block["language"] in {*SHELLS, "python"}, (
                f"line {line}: say which language the block is in"
            )
            yield line, block["language"], block["code"]


class DocumentedServe(Process):
    def __init__(self, variables, command, environment):
        self.port = free_port()
        line = f"exec env {variables} {command} --host 127.0.0.1 --port {self.port}"
        super().__init__(Path.cwd(), ["bash", "-c", line], environment)

    def is_up(self):
        with suppress(httpx.TransportError):
            return httpx.get(f"http://127.0.0.1:{self.port}/readyz", trust_env=False).is_success


class Reader:
    """Follows a page in the current folder."""

    def __init__(self, server):
        self.address = f"127.0.0.1:{server.port}"
        self.environment = dict(os.environ)
        self.names = {"__name__": "__main__"}

    def follow(self, text, name):
        for line, language, code in blocks_to_run(text):
            code = DOCUMENTED_SERVER.sub(self.address, code)
            if language in SHELLS:
                code = SET_UP.sub("", code.replace("\\\n", ""))
            hosts = set(re.findall(r"\w://([^/\s\"']+)", code))
            assert hosts <= {self.address}, f"{name}:{line} names another server; mark it as not run"
            if language in SHELLS:
                self.run_shell(code, f"{name}:{line}")
            else:
                exec(compile("\n" * (line - 1) + code, name, "exec"), self.names)

    def run_shell(self, code, place):
        for tool in re.findall(r"\b(curl|jq) ", code):
            program(tool)
        script = f"{SERVE.sub('', code)}\nenv -0 > .variables"
        command = ["bash", "-aeuo", "pipefail", "-c", script]
        done = subprocess.run(command, env=self.environment, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0, f"{place}\n{code}\n{done.stdout[-1000:]}\n{done.stderr[-2000:]}"
        self.environment = dict(
            pair.split("=", 1) for pair in Path(".variables").read_text().split("\0")[:-1]
        )
        for variables, command in SERVE.findall(code):
            with DocumentedServe(variables, command, self.environment):
                pass


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("docs"), device="cpu", sample=True) as server:
        yield server


@pytest.fixture(scope="module")
def sample():
    return write_ply(*sample_shape())


@pytest.fixture
def reader(server, sample, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("hand.ply").write_bytes(sample)
    Path(".venv").symlink_to(sys.prefix)
    for folder in "benchmarks", "examples":
        Path(folder).symlink_to(ROOT / folder)
    # By itself curl calls an error answer a success.
    Path(".curlrc").write_text("fail-with-body\n")
    for name in [name for name in os.environ if name.startswith("GRAPHWALKS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GRAPHWALKS_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("CURL_HOME", str(tmp_path))
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    return Reader(server)


@pytest.mark.filterwarnings("ignore::ResourceWarning")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_block_runs(reader, page):
    reader.follow(page.read_text(), str(page))
    # A snippet may leave its client open.
    reader.names.clear()
    gc.collect()


def test_blocks_share_their_variables(reader):
    page = "```sh\nN=7\nmake run\ngraphwalks serve --port 1  # ends\n```\n```sh\necho $N > n.txt\n```\n"
    reader.follow(page + "```python\nn = 6\n```\n```python\nn += 1\n```\n", "page")
    assert int(Path("n.txt").read_text()) == reader.names["n"] == 7


@pytest.mark.parametrize(
    "block",
    [
        "```sh\nfalse | cat\ntrue\n```",
        "```sh\ncurl localhost:8000/meshes/none\n```",
        "```sh\ngraphwalks serve --no-such-flag\n```",
        "```python\nassert 0\n```",
        "```\ntrue\n```",
    ],
)
def test_a_broken_block_is_noticed_unless_marked(reader, block):
    reader.follow(f"<!-- not run: it is broken -->\n{block}\n", "page")
    with pytest.raises(AssertionError):
        reader.follow(f"{block}\n", "page")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file(page):
    links = re.findall(r"\]\((?!\w+:)([^)#]+)[^)]*\)", BLOCK.sub("", page.read_text()))
    assert [link for link in links if not (page.parent / link).exists()] == []
