"""The measurements over HTTP, held to the library's."""

import httpx
import numpy as np
import pytest

from graphwalks import InvalidQueryError, Point, Surface
from graphwalks.app.client import Client
from tests.measures.shapes import round_the_axis, tube
from tests.servers import Server

HEIGHTS = np.linspace(-2, 2, 11)
MESH = tube(1 + 0.2 * HEIGHTS**2, HEIGHTS, 12)
COUNT = len(MESH[0])


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("measures"), device="cpu", max_answer_items=5000) as server:
        yield server


@pytest.fixture(scope="module")
def both(server):
    with Client(server.url) as client:
        yield Surface(*MESH, avoid=[0]), client.surface(*MESH).variant(avoid=[0])


def flattened(answer):
    if isinstance(answer, list):
        return [[getattr(line, name) for name in line.__slots__] for line in answer]
    return tuple(answer) if isinstance(answer, tuple) else answer


def values(maps):
    drawn = np.random.default_rng(0).random((COUNT, maps))
    return np.where(drawn < 0.3, np.nan, drawn)


def loop(surface, **options):
    return surface.loop(round_the_axis(1.1, [0.4, 0, 0.4]), **options)


QUERIES = {
    "smooth": lambda surface: surface.smooth(values(1)[:, 0].astype("f4"), fwhm=1),
    "dilate in several requests": lambda surface: surface.dilate(values(90), 0.5, metric="edges"),
    "regions": lambda surface: surface.region_distances(
        np.where(np.arange(COUNT) < 9, np.nan, np.arange(COUNT) // 40), "mean"
    ),
    "isolines": lambda surface: surface.isolines(surface.distances(50), [1, 2.5]),
    "isolines of no level": lambda surface: surface.isolines(values(1)[:, 0], []),
    "isolines of many levels": lambda surface: surface.isolines(values(1)[:, 0], np.linspace(0, 1, 450)),
    "loop": loop,
    "boundary": lambda surface: surface.boundary,
    "from a loop": lambda surface: surface.distances(loop(surface), [3, Point(1, 0, 0.1)]),
    "from lines": lambda surface: surface.nearest_sources(
        [loop(surface, metric="edges"), 130, surface.path(0, 1)], metric="edges"
    ),
    "polar": lambda surface: surface.neighborhood(Point(1, 0, 0.1), k=9, polar=True),
    "polar rows": lambda surface: surface.neighborhoods(radius=1, metric="hops", polar=True),
    "costs": lambda surface: surface.variant(cost=1 + MESH[0][:, 2] ** 2).path(5, 100, metric="surface"),
}


@pytest.mark.parametrize("name", QUERIES)
def test_the_client_answers_as_the_library_does(both, name):
    local, remote = map(QUERIES[name], both)
    assert type(local) is type(remote)
    np.testing.assert_equal(flattened(remote), flattened(local))


def test_json_has_null_for_what_is_missing(server, both):
    local, remote = both

    def post(route, **body):
        return httpx.post(f"{server.url}/{route.format(remote.id)}", json=body, trust_env=False).json()

    given = [None, None, *range(COUNT - 2)]
    array = np.array(given, float)
    smooth, filled = post("smooth/{}", values=given, sigma=0.3), post("dilate/{}", values=given, radius=9)
    np.testing.assert_equal(np.array(smooth["values"], float), local.smooth(array, 0.3))
    assert [value is None for value in filled["values"][:3]] == [True, False, False]
    regions = post("regions/{}", labels=[7, None] + [-2] * (COUNT - 2))
    assert (regions["labels"], regions["distances"]) == ([-2, 7], [[0, None], [None, 0]])
    (ring,) = post("isolines/{}", source=60, levels=[0.5])["lines"]
    assert ring["length"] == local.isolines(local.distances(60), 0.5)[0].length
    assert post("distances/{}/lines", lines=[1, [1, 0, 0]], targets=[0, 1])["nearest_source"] == [None, 0]
    assert "add up" in post("distances/{}/lines", lines=[1, 2], sizes=[3])["detail"]
    assert "limit" in post("regions/{}", labels=list(range(COUNT)))["detail"]
    assert f"each of {COUNT}" in post("smooth/{}", values=[1], sigma=1)["detail"]


def test_a_refusal_keeps_its_cause(both):
    with pytest.raises(InvalidQueryError, match="shrinks to nothing"):
        both[1].loop([60, 61, 73])
    with pytest.raises(InvalidQueryError, match="sigma"):
        both[1].smooth(values(1))
