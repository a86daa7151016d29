"""`graphwalks train`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from graphwalks.errors import InvalidInputError
from graphwalks.network.architecture import Architecture
from graphwalks.training.recipe import Recipe

from .options import grouped


class Features(StrEnum):
    anchors = "anchors"
    invariant = "invariant"
    paper = "paper"
    absolute = "absolute"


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
    resume: Annotated[
        bool, Option("--resume", help="Go on with the interrupted run of this output.")
    ] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the output if it exists.")] = False,
    features: Annotated[Features, Option(help="What the selector sees.")] = Features.anchors,
    embedding: Annotated[bool, Option(help="Use the RMAGC layers.")] = True,
    descriptor: Annotated[bool, Option(help="Use the path descriptor.")] = True,
    device: Annotated[str, Option(envvar="GRAPHWALKS_DEVICE", help="auto, cpu or cuda.")] = "auto",
) -> None:
    """Train weights, and keep those that do best on held-out shapes."""
    if output.exists() and not (resume or overwrite):
        raise InvalidInputError(f"{output} exists. Pass --resume or --overwrite, or choose another --output.")

    from rich.console import Console
    from rich.progress import Progress

    from graphwalks.training.evaluation import shape_files
    from graphwalks.training.trainer import Epoch, Trainer

    kind: Any = features.value
    files = shape_files(folder) if folder else []
    trainer = Trainer(Architecture(kind, embedding, descriptor), recipe, files, output, device)
    if resume:
        trainer.resume()
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Reading", total=None)

        def report(epoch: Epoch) -> None:
            print(
                f"epoch {epoch.number}/{recipe.epochs}  loss {epoch.loss:.4f}  "
                f"held-out error {epoch.held_out_error:.4%}{'  best so far' if epoch.is_best else ''}",
                flush=True,
            )

        trainer.run(
            lambda stage, done, total: bar.update(task, description=stage, completed=done, total=total),
            report,
        )
    typer.echo(f"Wrote {output}: held-out error {trainer.best_error:.4%}")
