"""`graphwalks train`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from graphwalks.errors import InvalidInputError
from graphwalks.extras import needing
from graphwalks.network.architecture import Architecture
from graphwalks.training.recipe import Recipe

from .options import grouped


class Features(StrEnum):
    anchors = "anchors"
    invariant = "invariant"
    paper = "paper"
    absolute = "absolute"


class Part(StrEnum):
    walker = "walker"
    decoder = "decoder"
    linker = "linker"


@grouped
def train(
    recipe: Recipe,
    folder: Annotated[
        Path | None,
        Argument(exists=True, file_okay=False, help="Meshes to learn from, beside generated ones."),
    ] = None,
    output: Annotated[
        Path, Option("--output", "-o", dir_okay=False, help="Where the best weights go.")
    ] = Path("graphwalks.safetensors"),
    part: Annotated[
        list[Part] | None, Option(help="Train only this part of the model, not all. Repeatable.")
    ] = None,
    resume: Annotated[
        bool, Option("--resume", help="Go on with the interrupted run of this output.")
    ] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the output if it exists.")] = False,
    features: Annotated[Features, Option(help="What the selector sees.")] = Features.anchors,
    embedding: Annotated[bool, Option(help="Use the RMAGC layers.")] = True,
    descriptor: Annotated[bool, Option(help="Use the path descriptor.")] = True,
    device: Annotated[str | None, Option(help="auto, cpu or cuda.")] = None,
) -> None:
    """Train the walker, the decoder and the linker, and keep the weights that do best on held-out shapes."""
    if output.exists() and not (resume or overwrite):
        raise InvalidInputError(f"{output} exists. Pass --resume or --overwrite, or choose another --output.")

    from rich.console import Console
    from rich.progress import Progress

    from graphwalks.training.evaluation import shape_files

    with needing("torch", "Training"):
        from graphwalks.training.parts import PARTS, train_parts
        from graphwalks.training.run import Epoch, Run, training_device

    kind: Any = features.value
    architecture = Architecture(kind, embedding, descriptor)
    is_experiment = architecture != Architecture()  # those options concern the walker alone
    names: Any = [each.value for each in part] if part else ["walker"] if is_experiment else PARTS
    files = shape_files(folder) if folder else []
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Reading", total=None)

        def progress(stage: str, done: int, total: int) -> None:
            bar.update(task, description=stage, completed=done, total=total)

        def report(epoch: Epoch) -> None:
            print(
                f"epoch {epoch.number}/{recipe.epochs}  loss {epoch.loss:.4f}  "
                f"held-out error {epoch.held_out_error:.4g}{'  best so far' if epoch.is_best else ''}",
                flush=True,
            )

        run = Run(recipe, files, training_device(device), progress, report)
        train_parts(names, architecture, run, output, resume, lambda name: print(f"The {name}:", flush=True))
    typer.echo(f"Wrote {output}")
