"""XML, as GIFTI and VTK use it."""

from xml.etree import ElementTree

import numpy as np

from ..errors import InvalidFileError
from ..kernels.arrays import Floats
from .words import Words


def parse_xml(data: bytes) -> ElementTree.Element:
    if any("<!ENTITY".encode(encoding) in data for encoding in ("utf-8", "utf-16-le")):
        raise InvalidFileError("the file declares XML entities, which its format does not use")
    return ElementTree.fromstring(data.lstrip())


def numbers_in(text: str, place: str) -> Floats:
    """The numbers in an element's text, wherever its lines break."""
    words = Words(text.encode() + b"\n")
    try:
        return words.numbers(np.arange(len(words)))
    except InvalidFileError as error:
        raise InvalidFileError(f"{place}, {error}") from None
