"""Regions, costs, labels and values, from the files that people keep them in."""

import gzip
import io
import random
from contextlib import suppress

import nibabel
import numpy as np
import pytest
from nibabel.gifti import GiftiDataArray, GiftiImage, GiftiLabel
from numpy.testing import assert_allclose, assert_array_equal

from graphwalks.errors import InvalidFileError, InvalidInputError
from graphwalks.formats import read_labels, read_values, read_vertices
from tests.formats.samples import CASES, MESHES, npy
from tests.formats.test_mutations import mutate

COUNT = 3000
LISTED = [1200, 7, 2500]
MASK = np.isin(np.arange(COUNT), LISTED)
COSTS = np.random.default_rng(0).integers(1, 4000, COUNT) / 4
PARCELS = np.arange(COUNT) % 3


@pytest.fixture
def saved(tmp_path):
    def saved(content, name="list.txt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return saved


def lines(template, values):
    return "".join(template.format(value, n=n) + "\n" for n, value in enumerate(np.asarray(values).tolist()))


def overlay(*maps, intent="shape", names=(), **options):
    dtype = np.int32 if intent == "label" else np.float32
    image = GiftiImage(
        darrays=[
            GiftiDataArray(each.astype(dtype), intent, meta={"Name": f"map {n}"}, **options)
            for n, each in enumerate(maps)
        ]
    )
    for key, name in enumerate(names):
        image.labeltable.labels.append(GiftiLabel(key))
        image.labeltable.labels[-1].label = name
    return image.to_bytes()


def curvature(values):
    stream = io.BytesIO()
    nibabel.freesurfer.write_morph_data(stream, values)
    return stream.getvalue()


def annotation(folder, labels, names):
    colours = np.array([[25 + 40 * key, 5, 25, 0] for key in range(len(names))])
    nibabel.freesurfer.write_annot(folder / "lh.aparc.annot", labels, colours, names)
    return folder / "lh.aparc.annot"


def mgh(values):
    return nibabel.MGHImage(values.astype(np.float32).reshape(COUNT // 2, 2, 1, order="F"), None).to_bytes()


@pytest.mark.parametrize(
    "text",
    [
        "1200\n7\n2500",
        "1200,7,2500\n",
        "1200, 7,\n2500,\n",
        "1200 7\n2500\n",
        "1200;7;2500;;\n",
        "[1200, 7, 2500]",
        "[1200    7\n 2500]",
        "1.2e+03\r\n7.0\r\n\r\n2500.0\r\n",
        "1200\n7\n2500\n".encode("utf-16"),
        '\ufeff"1200"\r"7"\r"2500"',
        '"1,200"\n7\n"2,500"\n',
        '"1200,0"\n"7,0"\n"2500,0"\n',
        "1,200;7;2,500",
        "# picked\n1200 # the tip\n7\n2500\n",
        "Wall of subject 12\n\nvertex\n1200\n7\n2500\n",
        "Wall of subject 12\n1200 7 2500\n",
        "vertex,\n1200,\n7,\n2500,\n,\n",
        ",0\n0,1200\n1,7\n2,2500\n",
        '"","x"\n"1",1200\n"2",7\n"3",2500\n',
        'name,vertex\na,"1,200"\nb,7\nc,"2,500"\nTotal,3707\n',
        "name,vertex\ntip,1200\nbase,7\nP3,2500\n",
        "vertex;distance\n-;mm\n1200;0,5\n7;1,5\n2500;2\n",
        "id\tvertex id\n1\t1200\n2\t7\n3\t2500\n",
        "| vertex | note |\n|---|---|\n| 1200 | a |\n| 7 | b |\n| 2500 | c |\n",
    ],
)
def test_lists_keep_their_order_however_they_are_saved(saved, text):
    assert read_vertices(saved(text), COUNT).tolist() == LISTED


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,200\n2,500\n", "line 1: '1,200' may be one number or several"),
        ("7\n1,200\n", "line 2: '1,200' may be"),
        ("1,200", "may be one number or several"),
        ("1 200\n2 500\n", "may be one number or several"),
        ("7\n1.000\n", "fraction or thousands"),
        ("5,0\n7,0\n", "may be"),
        ("0 17\n1 42\n2 9\n", "2 columns"),
        ("source,target\n5,17\n3,42\n", "choose one as FILE:NAME, of 'source', 'target'"),
        ("5\nsix\n7\n", "line 2: 'six'"),
        ("NA\n7\n", "entry 1"),
        ("vertex\nabout 5\n7\n", "line 2: 'about'"),
        ("name,vertex\ntip,\nbase,7\n", "entry 1"),
        ("#REF!\n7\n", "line 1: '#REF!'"),
        ("10-20\n", "'10-20'"),
        ("[1] 5 6 7\n", "brackets"),
        ("1.5\n", "whole"),
        ("3000\n", "out of range"),
        ("0\n1\n1\n0\n", "mask, but has 4 values for 3,000"),
        (lines("{}", PARCELS), "a label for each vertex"),
        ("vertex\n", "no number"),
        (MESHES["little.ply"], "list.txt: "),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_lists_that_are_ambiguous_or_wrong_name_the_cause(saved, text, cause):
    with pytest.raises(InvalidFileError, match=cause):
        read_vertices(saved(text), COUNT)


MASKS = {
    "mask.txt": lines("{:d}", MASK),
    "row.csv": ",".join(map(str, MASK.astype(int))),
    "words.csv": "wall\n" + lines("{}", MASK).upper(),
    "numbered.csv": "vertex,wall\n" + lines("{n},{:d}", MASK),
    "mask.npy": npy(MASK),
    "bytes.npy": npy(MASK.astype(np.uint8)),
    "list.npy": npy(np.sort(LISTED)),
    "wall.shape.gii": overlay(MASK),
    "text.func.gii": overlay(np.where(MASK, 255, np.nan), encoding="ASCII"),
    "wall.label.gii": overlay(MASK, intent="label", names=["???", "wall"]),
    "lh.wall": curvature(MASK),
    "lh.wall.mgz": gzip.compress(mgh(MASK)),
    "lh.wall.label": "#!ascii label , from subject\n3\n" + lines("{}  1.0 2.0 3.0 0.0", sorted(LISTED)),
}


@pytest.mark.parametrize("name", MASKS)
def test_every_kind_of_mask_names_the_same_vertices(saved, name):
    file = saved(MASKS[name], name)
    assert read_vertices(file, COUNT).tolist() == sorted(LISTED)
    if name not in ("list.npy", "text.func.gii"):
        assert_array_equal(read_labels(file, COUNT), MASK)


def test_the_label_among_the_cases():
    assert read_vertices(CASES / "lh.patch.label", 12).tolist() == [1, 5]


VALUES = {
    "plain.txt": lines("{}", COSTS),
    "commas.txt": lines("{}", COSTS).replace(".", ","),
    "quoted.csv": ("Costs\n" + lines('"{}"', COSTS).replace(".", ",")).encode("utf-16"),
    "grouped.csv": lines('"{:,.2f}"', COSTS),
    "one_line.csv": ",".join(map(str, COSTS)),
    "one_line.txt": " ".join(map(str, COSTS)).replace(".", ","),
    "pandas.csv": ",cost\n" + lines("{n},{}", COSTS),
    "units.csv": "vertex,cost\n-,s/m\n" + lines("{n},{}", COSTS),
    "numbered.txt": lines("{n};{}", COSTS).replace(".", ","),
    "shuffled.csv": "vertex,cost\n" + "".join(reversed(lines("{n},{}", COSTS).splitlines(True))),
    "costs.npy": npy(COSTS[:, None]),
    "costs.shape.gii": overlay(COSTS),
    "lh.thickness": curvature(COSTS),
    "lh.costs.mgh": mgh(COSTS),
}


@pytest.mark.parametrize("name", VALUES)
def test_values_however_they_are_saved(saved, name):
    assert_array_equal(read_values(saved(VALUES[name], name), COUNT), COSTS)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,200\n2,500\n850\n", "fraction or thousands"),
        ("0,5\n1,5\n2,7\n", "a row's number"),
        ("1.5\n2,5\n3\n", "4 values"),
        ("1.5\n(2.5)\n3\n", "minus"),
        ("vertex,cost\n0,\n1,\n2,\n", "no values"),
        ("1\n2\n", "2 values, but the shape has 3"),
        ("vertex,cost\n1,2\n1,3\n", "two different values"),
    ],
)
def test_values_that_are_ambiguous_or_wrong_name_the_cause(saved, text, cause):
    with pytest.raises(InvalidFileError, match=cause):
        read_values(saved(text), 3)


def test_maps_come_together_or_by_name(saved):
    file = saved(overlay(COSTS, MASK), "two.func.gii")
    assert_allclose(read_values(file, COUNT), np.column_stack([COSTS, MASK]))
    assert read_vertices(f"{file}:map 1", COUNT).tolist() == sorted(LISTED)
    with pytest.raises(InvalidFileError, match="is no mask"):
        read_vertices(f"{file}:0", COUNT)


def test_parcellations_give_labels_or_one_region(saved, tmp_path):
    names = ["unknown", "precentral", "insula"]
    for file in (
        annotation(tmp_path, PARCELS, names),
        saved(overlay(PARCELS, intent="label", names=names), "a.label.gii"),
    ):
        assert_array_equal(read_labels(file, COUNT), PARCELS)
        assert_array_equal(read_vertices(f"{file}:insula", COUNT), np.arange(2, COUNT, 3))
        with pytest.raises(InvalidFileError, match=r"several labels.*'precentral', 'insula'"):
            read_vertices(file, COUNT)
    file = annotation(tmp_path, MASK - 1, ["wall"])
    assert_array_equal(read_labels(file, COUNT), nibabel.freesurfer.read_annot(file)[0])
    assert read_vertices(file, COUNT).tolist() == sorted(LISTED)


@pytest.mark.parametrize(
    "name",
    ["a.csv", "b.csv", "a.npy", "a.label", "a.annot", "lh.curv", "a.mgh", "a.shape.gii", "a.label.gii"],
)
def test_mutated_files(saved, tmp_path, name):
    few = np.arange(12) % 2
    original = {
        "a.csv": b"vertex;cost\n1;0,5\n5;1,5\n7;2\n",
        "b.csv": lines("{}", few).encode(),
        "a.npy": npy(few),
        "a.label": (CASES / "lh.patch.label").read_bytes(),
        "a.annot": annotation(tmp_path, few, ["unknown", "wall"]).read_bytes(),
        "lh.curv": curvature(few),
        "a.mgh": nibabel.MGHImage(few.astype(np.float32).reshape(-1, 1, 1), None).to_bytes(),
        "a.shape.gii": overlay(few),
        "a.label.gii": overlay(few, intent="label", names=["???", "wall"], encoding="ASCII"),
    }[name]
    chance = random.Random(name)
    for _ in range(100):
        file = saved(mutate(mutate(original, chance), chance), name)
        with suppress(InvalidInputError):
            assert set(read_vertices(file, 12)) <= set(range(12))
        for read in (read_values, read_labels):
            with suppress(InvalidInputError):
                assert len(read(file, 12)) == 12
