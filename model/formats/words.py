"""Text as arrays of word positions, so that no reader loops over lines in Python."""

import json
import re
from collections.abc import Iterator

import numpy as np

from ..errors import InvalidFileError
from ..kernels.arrays import Array, Flags, Floats, Longs

# Work goes in pieces that fit the processor's cache and keep temporary arrays small.
_BYTES_AT_ONCE = 1 << 18
_WORDS_AT_ONCE = 1 << 14

# What may follow a word becomes a space. Inside a word, a comma can only be a decimal comma.
_TO_PLAIN_NUMBERS = bytes.maketrans(bytes(range(32)) + b",", b" " * 32 + b".")
_PLAIN_CHARACTERS = {"\r\n": "\n", "\r": "\n", "\xa0": " ", "\u2212": "-", "\ufeff": "", "\x1a": ""}
_SAMPLED_BYTES, _STRAY_ZEROS = 1024, 8
_COMMENT = re.compile(rb"#[^\n]*")


def plain_text(data: bytes) -> bytes:
    """`data` as UTF-8 with no byte order mark, and with every line ended by a line feed."""
    text = data.decode(json.detect_encoding(data), "replace")
    for typed, plain in _PLAIN_CHARACTERS.items():
        if typed[0] in text:
            text = text.replace(typed, plain)
    return text.encode() + b"\n"


def require_text(text: bytes, remedy: str) -> bytes:
    if text.count(b"\0", 0, _SAMPLED_BYTES) > _STRAY_ZEROS:
        raise InvalidFileError(f"the file is not text; {remedy}")
    return text


def without_comments(text: bytes) -> bytes:
    return _COMMENT.sub(b"", text) if b"#" in text else text


def quoted(word: bytes) -> str:
    """A piece of a file, short and escaped enough for a message."""
    return repr(word[:40].decode(errors="replace"))


class Words:
    """The words of `plain_text`, numbered from 0. A row is a line with at least one word.

    A carriage return counts as a line in messages, but does not end a row.
    """

    def __init__(self, text: bytes, start: int = 0) -> None:
        self.text = text
        self.codes = np.frombuffer(text, np.uint8)
        position = np.int32 if len(text) < 2**31 else np.int64
        edges, firsts, count = [np.empty(0, position)], [np.empty(0, position)], 0
        for begin, piece in self._pieces(start):
            found = np.flatnonzero(np.diff(piece > ord(" "), prepend=False))
            line_ends = np.searchsorted(found[::2], np.flatnonzero(piece == ord("\n")))
            line_starts = np.append(0, line_ends[:-1])
            firsts.append((line_starts[line_starts < line_ends] + count).astype(position))
            edges.append((found + begin).astype(position))
            count += len(found) // 2
        self.starts, self.ends = np.concatenate(edges).reshape(-1, 2).T
        self.rows: Array = np.concatenate(firsts)  # each row's first word
        self.widths = np.diff(self.rows, append=position(count))

    def _pieces(self, begin: int) -> Iterator[tuple[int, Array]]:
        while begin < len(self.text):
            end = self.text.find(b"\n", begin + _BYTES_AT_ONCE) + 1 or len(self.text)
            yield begin, self.codes[begin:end]
            begin = end

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, word: int) -> bytes:
        return self.text[self.starts[word] : self.ends[word]]

    def line(self, word: int) -> str:
        start = self.starts[word]
        breaks = self.text.count(b"\n", 0, start) + self.text.count(b"\r", 0, start)
        return f"line {breaks + 1}"

    def require(self, holds: Flags, words: Array, problem: str) -> None:
        """Refuse the file at the line of the first of `words` for which `holds` is false."""
        if not holds.all():
            raise InvalidFileError(f"{self.line(words[holds.argmin()])}: {problem}")

    def match(self, words: Array | slice, keyword: bytes) -> Flags:
        """Which of `words` are the lower-case `keyword`, in any letter case."""
        starts = self.starts[words]
        same = self.ends[words] - starts == len(keyword)
        starts = starts[same]
        spelled = np.ones(len(starts), bool)
        for offset, letter in enumerate(keyword):
            spelled &= self.codes[offset:].take(starts) | 0x20 == letter
        same[same] = spelled
        return same

    def look_numeric(self, words: Array) -> Flags:
        return np.isin(self.codes[self.starts[words]], list(b"0123456789+-."))

    def require_end(self, row: int) -> None:
        """Refuse numbers from `row` on: a count that is too low would lose or shift data."""
        rest = self.rows[row:]
        self.require(~self.look_numeric(rest), rest, "the file has more data than its header declares")

    def coordinates(self, words: Array, allow_nan: bool = False) -> Floats:
        """The finite numbers in `words`, an [n, k] array whose rows ascend."""
        order = np.argsort(words[0]) if len(words) else np.arange(words.shape[1])
        ascending = words[:, order].ravel()
        values = self.numbers(ascending)
        if not allow_nan:
            self.require(np.isfinite(values), ascending, "a coordinate is NaN or infinite")
        return values.reshape(words.shape)[:, np.argsort(order)]

    def points(self, firsts: Array, widths: Array) -> Floats:
        """The coordinates that start at the words `firsts`: three, or two if no point has more."""
        dimensions = 2 if (widths == 2).all() else 3
        self.require(widths >= dimensions, firsts - (widths == 0), "a vertex needs three coordinates")
        return self.coordinates(firsts[:, None] + np.arange(dimensions))

    def numbers(self, words: Array) -> Floats:
        """The numbers in the ascending `words`."""
        return self._parse(words, np.float64, "a number")

    def integers(self, words: Array, stop: bytes = b"") -> Longs:
        """The whole numbers in the ascending `words`, each read up to the character `stop`."""
        return self._parse(words, np.int64, "a whole number", stop)

    def _parse(self, words: Array, kind: type, noun: str, stop: bytes = b"") -> Array:
        values: Array = np.empty(len(words), kind)
        for begin in range(0, len(words), _WORDS_AT_ONCE):
            batch = words[begin : begin + _WORDS_AT_ONCE]
            line = self._join(batch, stop)
            try:
                values[begin : begin + len(batch)] = _numbers(line, kind, len(batch))
            except ValueError:
                for word, spelling in zip(batch, line.split(b" "), strict=False):
                    try:
                        _numbers(spelling, kind, 1)
                    except ValueError:
                        problem = f"{self.line(word)}: {quoted(self[word])} is not {noun}"
                        raise InvalidFileError(problem) from None
                raise
        return values

    def _join(self, words: Array, stop: bytes) -> bytes:
        """The ascending `words` with a space after each."""
        starts, ends = self.starts[words], self.ends[words]
        first, last = starts[0], ends[-1] + 1
        piece = self.codes[first:last]
        if stop and self.text.find(stop, first, last) >= 0:
            stops = np.append(np.flatnonzero(piece == ord(stop)) + first, last)
            ends = np.minimum(ends, stops[np.searchsorted(stops, starts)])
        runs = np.diff(np.column_stack([starts, ends + 1]).ravel(), append=last)
        joined = piece[np.repeat(np.tile([True, False], len(words)), runs)].tobytes()
        return (joined.replace(stop, b" ") if stop else joined).translate(_TO_PLAIN_NUMBERS)


def _numbers(line: bytes, kind: type, count: int) -> Array:
    if not line.strip():
        raise ValueError("no number")
    return np.loadtxt([line.decode("ascii")], kind, comments=None).reshape(count)
