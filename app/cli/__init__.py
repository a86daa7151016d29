"""The `graphwalks` command. Commands import what is heavy inside their functions, so `--help` is quick."""

import sys
from importlib import metadata
from typing import Annotated, NoReturn

import typer

from graphwalks.errors import GraphWalksError

from .distances import distances
from .evaluate import evaluate
from .lines import boundary, isolines, loop
from .matrix import matrix
from .neighborhood import neighborhood
from .path import path
from .sample import sample
from .serve import serve
from .train import train
from .vertex_values import dilate, regions, smooth

app = typer.Typer(
    help="Geodesic paths, distances and neighbourhoods on meshes and point clouds.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(metadata.version("graphwalks"))
        raise typer.Exit


@app.callback()
def _common(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def _fail(message: str, status: int) -> NoReturn:
    typer.echo(f"error: {' '.join(message.split())}", err=True)
    sys.exit(status)


def main(arguments: list[str] | None = None) -> None:
    """Run a command. A failure is one line on standard error: status 2 for usage, otherwise 1."""
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        status = app(arguments or ["--help"], prog_name="graphwalks", standalone_mode=False)
    except typer.TyperException as error:
        _fail(error.format_message(), error.exit_code)
    except GraphWalksError as error:
        _fail(str(error), 1)
    except MemoryError:
        _fail("there is too little memory for this shape or this answer", 1)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), 1)
    if status:
        sys.exit(status)


# One line per command, in the order that `--help` lists them.
app.command()(serve)
app.command()(path)
app.command()(distances)
app.command()(neighborhood)
app.command()(matrix)
app.command()(regions)
app.command()(smooth)
app.command()(dilate)
app.command()(loop)
app.command()(isolines)
app.command()(boundary)
app.command()(sample)
app.command()(train)
app.command()(evaluate)
