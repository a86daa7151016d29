"""`graphwalks sample`."""

from pathlib import Path
from typing import Annotated

import typer

from graphwalks.errors import InvalidInputError


def sample(file: Annotated[Path, typer.Argument(metavar="FILE.ply", help="Where to write it.")]) -> None:
    """Write the sample shape, to try the other commands on."""
    from graphwalks.formats import write_ply
    from graphwalks.shapes.generated import sample_shape

    if file.suffix.lower() != ".ply":
        raise InvalidInputError(f"the sample is written as PLY; name the file {file.stem}.ply")
    vertices, faces = sample_shape()
    content = write_ply(vertices, faces)
    if file.exists() and file.read_bytes() != content:
        raise InvalidInputError(f"{file} exists and is not the sample; choose another name")
    file.write_bytes(content)
    typer.echo(f"Wrote {file}: {len(vertices)} vertices, {len(faces)} faces")
