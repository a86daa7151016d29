import pytest

from graphwalks.app.client import Client
from tests.servers import Server

KEY = "open-sesame"


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    with Server(
        tmp_path_factory.mktemp("client"), device="cpu", api_key=KEY, max_matrix_cells=10_000, max_pairs=1000
    ) as server:
        yield server


@pytest.fixture
def client(server):
    with Client(server.url, api_key=KEY) as client:
        yield client
