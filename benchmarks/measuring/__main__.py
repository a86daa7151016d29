"""The measuring jobs beside their peers, on the same cores. Each option adds its rows.

python -m benchmarks.measuring [--smooth CORTEX] [--matrix CORTEX] [--loops BODY...] [--step POSE...]
"""

import argparse
import tempfile
from pathlib import Path

from graphwalks import Engine, Surface

from . import bodies, closed_forms, cortex


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--smooth", type=Path, help="a cortex, in millimetres")
    parser.add_argument("--matrix", type=Path, help="a cortex, of which a patch is taken")
    parser.add_argument("--loops", type=Path, nargs="+", default=[], help="manifold meshes of bodies")
    parser.add_argument("--step", type=Path, nargs="+", default=[], help="poses of one mesh")
    parser.add_argument("--forms", action="store_true", help="angles and costs against closed forms")
    parser.add_argument("--vertices", type=int, default=30_000, help="the size of the matrix")
    parser.add_argument("--peer-rows", type=int, default=2000, help="the rows that Workbench is timed on")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--folder", type=Path, help="where the files go; the matrix takes 3.6 GB")
    arguments = parser.parse_args()
    engine = Engine("cpu", threads=arguments.threads)
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        if arguments.smooth:
            cortex.smoothing(Surface.load(arguments.smooth, engine=engine), engine.threads, Path(folder))
        if arguments.matrix:
            patch = cortex.patch_of(Surface.load(arguments.matrix, engine=engine), arguments.vertices, engine)
            cortex.dense_matrix(patch, arguments.peer_rows, engine.threads, Path(folder))
    for file in arguments.loops:
        bodies.girths(file.name, Surface.load(file, engine=engine))
    if arguments.step:
        bodies.training_step([Surface.load(file, engine=engine) for file in arguments.step])
    if arguments.forms:
        closed_forms.angles(engine)
        closed_forms.costs(engine)


if __name__ == "__main__":
    main()
