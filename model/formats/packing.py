"""What stands between a file and its content: gzip, and data kept in the files beside it."""

import gzip
import io
import zlib
from pathlib import Path

from ..errors import InvalidFileError
from .content import ReadLimits

_GZIP_STEP = 1 << 20


def unpacked(data: bytes, limits: ReadLimits) -> bytes:
    """A file's content, which is not empty."""
    # Browsers unpack a download and keep its name, so the content decides.
    if data.startswith(b"\x1f\x8b\x08"):
        data = _gunzip(data, limits)
    if not data or data.isspace():
        raise InvalidFileError("the file is empty")
    return data


def _gunzip(data: bytes, limits: ReadLimits) -> bytes:
    content = io.BytesIO()
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            while piece := stream.read(_GZIP_STEP):
                limits.check_bytes(content.tell() + len(piece))
                content.write(piece)
    except (OSError, EOFError, zlib.error) as error:
        raise InvalidFileError(f"the gzip data is truncated or damaged: {error}") from error
    return content.getvalue()


def read_beside(file: Path, name: str, size: int, offset: int = 0) -> bytes | None:
    """Up to `size` bytes of the file that `file` names, if that lies in or below its folder."""
    folder = file.parent.resolve()
    try:
        other = (folder / name.replace("\\", "/")).resolve()
        if not other.is_relative_to(folder) or not other.is_file():
            return None
    except (OSError, RuntimeError, ValueError):  # a name too long, a loop of links, a zero byte
        return None
    with other.open("rb") as stream:
        stream.seek(offset)
        return stream.read(max(min(size, other.stat().st_size), 0))


def in_another_file(name: str) -> InvalidFileError:
    return InvalidFileError(
        f"the data is in another file, {name[:80]!r}, which is missing or not in or below this file's "
        "folder. An upload opens no other file: use the Python client, or export a single file"
    )
