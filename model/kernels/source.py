"""Hashes of this package's source, which key what is cached: compiled kernels and tables."""

import re
from functools import cache
from hashlib import sha256
from importlib.util import resolve_name
from pathlib import Path

_ROOT = Path(__file__).parents[1]
_IMPORT = re.compile(r"^ *from (\.[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def _read_module(name: str) -> tuple[bytes, list[str]]:
    """The source of a module of this package, if it is one, and the names that it may import from it."""
    file = _ROOT / f"{name.partition('.')[2].replace('.', '/')}.py"
    source = file.read_bytes() if file.is_file() else b""
    imported = []
    for relative, names in _IMPORT.findall(source.decode()):
        origin = resolve_name(relative, name.rpartition(".")[0])
        imported += [origin, *(f"{origin}.{each}" for each in re.findall(r"\w+", names))]
    return source, imported


def modules_behind(*names: str) -> list[str]:
    """These modules, and all that they import from this package."""
    found = list(dict.fromkeys(names))
    for name in found:
        found += [
            each
            for each in dict.fromkeys(_read_module(name)[1])
            if _read_module(each)[0] and each not in found
        ]
    return found


@cache
def source_hash(*names: str) -> str:
    return sha256(b"".join(_read_module(each)[0] for each in modules_behind(*names))).hexdigest()[:16]
