import numpy as np
import pytest

from graphwalks.errors import InvalidFileError
from graphwalks.formats import read
from tests.formats.samples import VERTICES, rows

PLAIN, COMMAS = rows("{} {} {}"), rows("{},{},{}")
TABLES = {
    "comma and space": rows("{}, {}, {}"),
    "bars": "| x | y | z |\n|---|---|---|\n" + rows("| {} | {} | {} |"),
    "aligned by tabs": rows("{}\t\t{}\t{}"),
    "trailing separator": "x,y,z\n" + rows("{},{},{},"),
    "decimal commas between spaces": PLAIN.replace(".", ","),
    "quoted decimal commas": "x,y,z\n" + rows('"{}";"{}";"{}"').replace(".", ",").replace(";", ","),
    "exponents": rows("{:+E} {:e} {:e}"),
    "titles": "Scan 3 of 2024-05-01\nsep=,\n,,\nX,Y,Z\n" + COMMAS,
    "title with numbers above a header": "2024 05 01\nx y z\n" + PLAIN,
    "title without a header": "Scan 12 03 2024\n" + PLAIN,
    "count": f"{len(VERTICES)}\n" + rows("{} {} {} -900 200 30 90"),
    "comments": "# made by a scanner\n" + rows("{} {} {} # point\n// more"),
    "header as a comment": "//Z,Y,X\n" + rows("{2},{1},{0}"),
    "units": "Id Easting (m) Northing (m) Elevation [m]\n" + rows("7 {} {} {}"),
    "row of units": "x,y,z\nm,m,m\n" + COMMAS,
    "dashes for units": "id,x,y,z\n-,-,[-],\u2013\n" + rows("{n},{},{},{}"),
    "survey order": "Point,Northing,Easting,Elev,Code\n" + rows("{n},{1},{0},{2},oak tree"),
    "prefixed names": "nx,ny,nz,pos_x,pos_y,pos_z\n" + rows("0,0,1,{},{},{}"),
    "paraview": '"Normals:0","Points:0","Points:1","Points:2"\n' + rows("1,{},{},{}"),
    "other names": "a,b,c\n" + COMMAS,
    "pandas": ",x,y,z\n" + rows("{n},{},{},{}"),
    "pandas without names": "0,1,2\n" + COMMAS,
    "pandas without names, with its index": ",0,1,2\n" + rows("{n},{},{},{}"),
    "r": '"x" "y" "z"\n' + rows('"{n}" {} {} {}'),
    "point numbers": rows("{n},{},{},{}"),
    "labels first": rows("P{n},{},{},{}"),
    "numbers and labels first": rows("{n},oak,{},{},{}"),
    "empty rows": "x;y;z\n" + rows("{};{};{}\n;;"),
    "cells of two lines": "note,x,y,z\n" + rows('"one, ""two""\nthree",{},{},{}'),
    "two files joined": "x,y,z\n"
    + rows("{},{},{}", VERTICES[:9])
    + "\ufeffx,y,z\n"
    + rows("{},{},{}", VERTICES[9:]),
    "totals": "id,x,y,z\n" + rows("{n},{},{},{}") + "Total,1,2,3\nMean,1,2,3\n",
}


@pytest.mark.parametrize("name", TABLES)
def test_tables_as_people_save_them(name):
    np.testing.assert_array_equal(read(TABLES[name].encode(), "a.csv").vertices, VERTICES)


@pytest.mark.parametrize("number", ['"512,345.5"', '"512.345,5"', '"512 345,5"', "512'345.5"])
def test_thousands_separators_beside_a_decimal_mark(number):
    assert read(f"x,y,z\n{number},2,3".encode(), "a.csv").vertices.tolist() == [[512345.5, 2, 3]]


def test_a_grid_is_not_taken_for_point_numbers():
    grid = np.array([(x, y, x * y / 2) for y in range(3) for x in range(20)])
    np.testing.assert_array_equal(read(rows("{:.0f} {} {} 0.5", grid).encode(), "a.xyz").vertices, grid)


def test_long_files_keep_every_digit_and_count_their_lines():
    points = np.random.default_rng(1).normal(size=(10_000, 3)) * 1e6
    text = "note,x,y,z\n\n" + rows('"a\nb",{},{},{}', points[:3000]) + rows("c,{},{},{}", points[3000:])
    np.testing.assert_array_equal(read(text.encode(), "a.csv").vertices, points)
    with pytest.raises(InvalidFileError, match="line 13003: 'oops'"):
        read(text.encode() + b"d,1,oops,3", "a.csv")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1.0 oops 3.0\n" + PLAIN, "line 1: 'oops' is not a number"),
        ("1.0 2.0\n" + PLAIN, "line 1: .*no point"),
        ("1,2,3\n" + PLAIN, "line 1: .*no point"),
        ("x,y,z\n#REF!,2,3\n" + COMMAS, "line 2: '#REF!'"),
        ("x,y,z\nNA,NA,NA\n" + COMMAS, "line 2: 'NA'"),
        (COMMAS + "1,,3\n", "line 43: a coordinate is missing"),
        (PLAIN + "1 nan 3\n", "line 43: .*NaN"),
        (PLAIN + "1,234 2 3\n", "line 43: '1,234' .*decimal mark"),
        (rows("{} {} {} 9") + "1 2 9\n", "line 43: .*4 values"),
        ("x,y,z,note\n" + '1,2,3,"open\n' + rows("{},{},{},a"), "line 2: a quotation mark"),
        ("x,y,z\n" + COMMAS.replace(".", ","), "line 1: .*decimal commas"),
        (rows("{:.2f},{:.2f},{:.2f}").replace(".", ","), "both columns and decimals"),
        (rows("{} {}"), "does not hold three numbers"),
        (rows("{},{},,200,30,90"), "unclear which columns"),
        ("lat,lon,alt\n" + COMMAS, "line 1: latitude"),
        ("id,x,y\n" + rows("{n},{},{}"), "line 1: the header does not name"),
        ("x,y,z,x\n" + rows("{},{},{},1"), "line 1: several columns are named 'x'"),
        ("x1,y1,z1,x2,y2,z2\n" + rows("{},{},{},1,2,3"), "line 1: both 'x1' and 'x2'"),
        ("Point ID X Y Z\n" + rows("{n} {} {} {}"), "line 1: the header names 5 columns"),
        (rows("{n}0 {} {} {}"), "x or a point's number"),
        ("x (m),y (m),z (ft)\n" + COMMAS, "line 1: .*ft and m"),
        ("x,y,z\nft,ft,m\n" + COMMAS, "line 1: .*ft and m"),
        ("X [deg] Y [deg] Z [m]\n" + PLAIN, "line 1: degrees"),
        (rows("{} " * 42, VERTICES.T), "42 numbers may be a grid"),
        ("DSAA\n3 42\n0 1\n0 1\n0 1\n" + PLAIN, "ESRI grid"),
        ("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n", r"\.obj"),
        ("ply\nformat ascii 1.0\n" + PLAIN, r"\.ply"),
        ("<html><body>Not found</body></html>", "line 1: '<html>"),
    ],
    ids=lambda value: value[:24],
)
def test_bad_and_ambiguous_tables_name_the_cause(text, cause):
    with pytest.raises(InvalidFileError, match=cause):
        read(text.encode(), "a.txt")
