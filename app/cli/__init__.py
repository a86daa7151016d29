"""The `graphwalks` command. Commands import what is heavy inside their functions, so `--help` is quick."""

import atexit
import gc
import sys
from importlib import import_module, metadata
from typing import Annotated, NoReturn

import typer

from graphwalks.errors import GraphWalksError

_MODULES = {
    "serve": "serve",
    "path": "path",
    "distances": "distances",
    "neighborhood": "neighborhood",
    "matrix": "matrix",
    "regions": "vertex_values",
    "smooth": "vertex_values",
    "dilate": "vertex_values",
    "loop": "lines",
    "isolines": "lines",
    "boundary": "lines",
    "sample": "sample",
    "train": "train",
    "evaluate": "evaluate",
}
"""Of each command, in the order that `--help` lists them."""


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(metadata.version("graphwalks"))
        raise typer.Exit


def _common(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def _program(first_word: str) -> typer.Typer:
    """With only the command that is named, if one is, since loading the others would take time."""
    program = typer.Typer(
        callback=_common,
        help="Geodesic paths, distances and neighbourhoods on meshes and point clouds.",
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in [first_word] if first_word in _MODULES else _MODULES:
        program.command()(getattr(import_module(f".{_MODULES[name]}", __name__), name))
    return program


def _fail(message: str, status: int) -> NoReturn:
    typer.echo(f"error: {' '.join(message.split())}", err=True)
    sys.exit(status)


def main(arguments: list[str] | None = None) -> None:
    """Run a command. A failure is one line on standard error: status 2 for usage, otherwise 1."""
    arguments = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    atexit.register(gc.freeze)  # collecting all that was imported would take a sixth of a short command
    try:
        status = _program(arguments[0])(arguments, prog_name="graphwalks", standalone_mode=False)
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
