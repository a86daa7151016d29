"""The script that `isolated.py` runs. It imports nothing of the package, so that it starts quickly.

It prints the count of vertices and of bytes. If those are within the limits, each input has its NPZ file.
"""

import json
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

OUT_OF_MEMORY = 3
# What a decoder may use: this much, and so much for each byte or for each vertex that it may give.
_WORKING_BYTES, _FOR_A_BYTE, _FOR_A_VERTEX = 1 << 28, 4, 512
_POINT_BYTES = 24
_GENERIC_ATTRIBUTE = 4

Check = Callable[[int, int], None]
"""Takes the vertices and the bytes that are about to be added."""


def _draco(library: Any, file: Path, check: Check) -> dict[str, Any]:
    """Attributes of no standard kind, such as a skin's, are named by their ids."""
    decoded = library.decode(file.read_bytes())
    faces = np.reshape(getattr(decoded, "faces", np.empty(0, np.int32)), (-1, 3))
    others = [each for each in decoded.attributes if each["attribute_type"] == _GENERIC_ATTRIBUTE]
    arrays = {"points": np.asarray(decoded.points), "faces": faces}
    arrays |= {str(each["unique_id"]): each["data"] for each in others if each["data"] is not None}
    check(len(arrays["points"]), sum(array.nbytes for array in arrays.values()))
    return arrays


def _e57(library: Any, file: Path, check: Check) -> dict[str, Any]:
    """All scans in the file's own system. A point that is marked invalid is NaN; pye57 would drop it."""
    scans = [np.empty((0, 3))]
    with library.E57(str(file)) as opened:
        for header in map(opened.get_header, range(opened.scan_count)):
            check(header.point_count, header.point_count * _POINT_BYTES)
            if header.point_count:
                scans.append(_posed(_scan_points(opened, header), header.node))
    return {"points": np.concatenate(scans)}


def _scan_points(opened: Any, header: Any) -> Any:
    system = "cartesian" if "cartesianX" in header.point_fields else "spherical"
    axes = ["X", "Y", "Z"] if system == "cartesian" else ["Range", "Azimuth", "Elevation"]
    names, state = [system + axis for axis in axes], f"{system}InvalidState"
    fields, buffers = opened.make_buffers(
        names + [state] * (state in header.point_fields), header.point_count
    )
    reader = header.points.reader(buffers)
    count = reader.read()
    reader.close()
    if count != header.point_count:
        raise ValueError("a scan has fewer points than it declares")
    x, y, z = (fields[name] for name in names)
    if system == "spherical":
        x, y, z = x * np.cos(z) * np.cos(y), x * np.cos(z) * np.sin(y), x * np.sin(z)
    points = np.column_stack([x, y, z])
    if state in fields:
        points[fields[state] != 0] = np.nan
    return points


def _posed(points: Any, scan: Any) -> Any:
    if scan.isDefined("pose/rotation"):
        quaternion = np.array([scan["pose"]["rotation"][part].value() for part in "wxyz"])
        quaternion /= np.linalg.norm(quaternion) or 1
        turned = 2 * np.cross(quaternion[1:], points)
        points = points + quaternion[0] * turned + np.cross(quaternion[1:], turned)
    if scan.isDefined("pose/translation"):
        points = points + np.array([scan["pose"]["translation"][axis].value() for axis in "xyz"])
    return points


def _limit_memory(size: int) -> None:
    if sys.platform == "linux":  # other systems do not enforce it
        import resource

        in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        soft, hard = resource.getrlimit(resource.RLIMIT_AS)
        if soft == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_AS, (in_use + size, hard))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def main() -> None:
    name, files, max_vertices, max_bytes = json.load(sys.stdin)
    library, totals = import_module(name), [0, 0]

    def check(vertices: int, size: int) -> None:
        totals[:] = totals[0] + vertices, totals[1] + size
        if totals[0] > max_vertices or (max_bytes is not None and totals[1] > max_bytes):
            print(totals)
            sys.exit()

    if max_bytes is not None:
        _limit_memory(_WORKING_BYTES + min(_FOR_A_BYTE * max_bytes, _FOR_A_VERTEX * max_vertices))
    for file in files:
        np.savez(f"{file}.npz", **{"DracoPy": _draco, "pye57": _e57}[name](library, Path(file), check))
    print(totals)


if __name__ == "__main__":
    try:
        main()
    except MemoryError:
        sys.exit(OUT_OF_MEMORY)
    except Exception as error:
        sys.exit(f"{type(error).__name__}: {error}".splitlines()[0])
