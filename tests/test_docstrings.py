"""What `help()` and editors show of the public classes."""

import doctest
import inspect
import pydoc

import numpy as np
import pytest

import graphwalks
from graphwalks.formats import write_ply
from graphwalks.shapes.generated import sample_shape

CLASSES = (graphwalks.Surface, graphwalks.Path, graphwalks.Neighborhoods)
METHODS = {
    f"{kind.__name__}.{name}": method
    for kind in CLASSES
    for name, method in inspect.getmembers(kind, lambda it: inspect.isfunction(it) or inspect.ismethod(it))
    if not name.startswith("_") and name != "tables_of"
}


@pytest.fixture(scope="module")
def surface():
    return graphwalks.Surface(*sample_shape())


def test_help_shows_the_queries():
    assert "The shortest path between two locations" in pydoc.render_doc(graphwalks.Surface)


@pytest.mark.parametrize("name", METHODS)
def test_each_method_names_its_arguments_and_has_an_example_that_runs(name, surface, tmp_path, monkeypatch):
    text = inspect.getdoc(METHODS[name])
    assert [each for each in inspect.signature(METHODS[name]).parameters if each not in f"self {text}"] == []
    monkeypatch.chdir(tmp_path)
    (tmp_path / "hand.ply").write_bytes(write_ply(surface.vertices, surface.faces))
    names = {
        "surface": surface,
        "graphwalks": graphwalks,
        "np": np,
        "Surface": type(surface),
        "Point": graphwalks.Point,
    }
    result = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(text, names, name, None, 0))
    assert result.attempted
    assert not result.failed
