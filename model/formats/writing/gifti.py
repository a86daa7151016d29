"""GIFTI, through nibabel. Connectome Workbench tells a file's kind by the word before `.gii`."""

import colorsys
import logging

import numpy as np
from nibabel.gifti.gifti import GiftiDataArray, GiftiImage, GiftiLabel, GiftiLabelTable, GiftiMetaData

from ...errors import InvalidInputError
from ...kernels.arrays import Array, Arrays
from .plain import as_columns

# What Workbench's own geodesic commands write where there is no distance. An `inf` ruins its statistics.
_UNREACHED = -1
_GOLDEN_RATIO = 0.618034


def as_gifti(name: str, vertices: Array, faces: Array, values: Arrays, structure: str | None) -> bytes:
    """The surface if there are no `values`, and otherwise an overlay with a map for each."""
    kind = name.lower().removesuffix(".gii").rpartition(".")[2]
    kinds = ("shape", "func", "label") if values else ("surf",)
    if kind in ("surf", "shape", "func", "label") and kind not in kinds:
        raise InvalidInputError(
            f"GIFTI keeps a surface and its values apart: write {'values' if values else 'the surface'} "
            f"to a name that ends in .{kinds[0]}.gii, not to {name!r}."
        )
    if kind not in kinds:
        logging.getLogger("graphwalks").warning(
            "Connectome Workbench opens %s only under a name that ends in .%s.gii", name, kinds[0]
        )
    anatomy = {"AnatomicalStructurePrimary": structure} if structure else {}
    image = GiftiImage(meta=GiftiMetaData(anatomy))
    if not values:
        image.darrays.append(
            GiftiDataArray(vertices.astype(np.float32), "pointset", meta=GiftiMetaData(anatomy))
        )
        image.darrays += [GiftiDataArray(faces.astype(np.int32), "triangle")] if len(faces) else []
    columns = as_columns(values)
    if kind == "label":
        image.labeltable = _label_table(columns)
    for title, column in columns.items():
        if kind != "label":
            column = np.where(column == np.inf, _UNREACHED, column).astype(np.float32)
        intent = {"label": "label", "func": "none"}.get(kind, "shape")
        image.darrays.append(GiftiDataArray(column, intent, meta=GiftiMetaData(Name=title)))
    return image.to_bytes()


def _label_table(columns: Arrays) -> GiftiLabelTable:
    if wrong := [name for name, column in columns.items() if column.dtype.kind != "i"]:
        raise InvalidInputError(f"A .label.gii file holds whole numbers; write `{wrong[0]}` to a .shape.gii.")
    table = GiftiLabelTable()
    for key in np.unique(list(columns.values())).tolist():
        # Neighbouring keys get hues far apart. Workbench knows the label of no region by the name ???.
        label = GiftiLabel(key, *colorsys.hsv_to_rgb(key * _GOLDEN_RATIO % 1, 0.6, 0.9), float(key >= 0))
        vars(label)["label"] = str(key) if key != -1 else "???"  # nibabel has no argument for the name
        table.labels.append(label)
    return table
