"""A file or standard input, gzipped or not, as pieces of text with `\\n` for every line end."""

import codecs
import gzip
import io
import logging
import select
import sys
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import cast

from hushfilter.schemas.errors import HushfilterError

BLOCK_BYTES = 1 << 18
#: Above Kafka's largest record, so that a dump of any topic can be read.
MAX_LINE_CHARACTERS = 2_000_000
#: How long a live pipe may take to show the lines from which its layout is judged.
_PATIENCE_SECONDS = 0.2
#: With more legacy encodings to choose from, a short English file is often given a wrong one.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
#: No decoder produces a lone surrogate, so one can mark the place of a bad byte.
_BAD_BYTE = "\udfff"
codecs.register_error("hushfilter.mark", lambda error: (_BAD_BYTE, cast(UnicodeDecodeError, error).end))

#: Is told how many bytes of the file have been consumed.
Progress = Callable[[int], None] | None

log = logging.getLogger(__name__)


class Source:
    """One pass over one input. `head` may be looked at first; then take `chunks`, `pieces` or `blocks`."""

    def __init__(
        self, name: str, stream: io.BufferedIOBase, encoding: str | None, live: bool, progress: Progress
    ) -> None:
        self.name = name
        self.suffix = Path(name.lower().removesuffix(".gz")).suffix
        self._encoding = encoding
        self.arrivals = _Arrivals(stream, live, progress)
        buffered = io.BufferedReader(self.arrivals, BLOCK_BYTES)
        self._read = gzip.GzipFile(fileobj=buffered).read if buffered.peek().startswith(b"\x1f\x8b") else buffered.read1
        self._first = self._read(BLOCK_BYTES)
        self.is_workbook = self._first.startswith(b"PK\x03\x04")
        if self._first.startswith(b"\xd0\xcf\x11\xe0"):
            raise self.error(None, "an .xls or password-protected workbook cannot be read; save it as .xlsx or CSV")

    def error(self, line: int | None, cause: str) -> HushfilterError:
        return HushfilterError(f"{self.name}: {cause}" if line is None else f"{self.name}, line {line}: {cause}")

    @cached_property
    def encoding(self) -> str:
        if self._encoding:
            return self._encoding
        import chardet

        found = chardet.detect(
            self._first, max_bytes=BLOCK_BYTES, include_encodings=_ENCODINGS, no_match_encoding=None, compat_names=False
        )["encoding"]
        if found == "cp1252":
            log.warning("%s is not UTF-8 and is read as Windows-1252; if that is wrong, give --encoding", self.name)
        return "utf-8" if found is None or found == "ascii" else found

    @cached_property
    def head(self) -> str:
        """The start of the text, from which format and layout are judged."""
        text = self._decoder().decode(self._first).lstrip("\ufeff")
        return (len(self._first) == BLOCK_BYTES and text[: text.rfind("\n") + 1].rstrip()) or text

    def chunks(self) -> Iterator[bytes]:
        return chain([self._first], iter(lambda: self._read(BLOCK_BYTES), b""))

    def pieces(self) -> Iterator[tuple[int, str]]:
        """The text as it arrives, each piece with the number of the line in which it starts."""
        decoder, line = self._decoder(), 1
        for index, chunk in enumerate(chain(self.chunks(), [b""])):
            piece, bad, _ = decoder.decode(chunk, final=not chunk).partition(_BAD_BYTE)
            # Files that were joined with `cat` have a byte-order mark at the start of each part.
            yield line, (piece if index else piece.lstrip("\ufeff")).replace("\n\ufeff", "\n")
            line += piece.count("\n")
            if bad:
                raise self.error(line, f"not valid {self.encoding} text; name the file's encoding with --encoding")

    def blocks(self) -> Iterator[tuple[int, str]]:
        """Runs of whole lines, without the last line end, each with the number of its first line."""
        line, rest = 1, ""
        for line, piece in self.pieces():
            if len(rest) > MAX_LINE_CHARACTERS:
                raise self.error(line, f"the line is longer than the limit of {MAX_LINE_CHARACTERS:,} characters")
            block, ended, rest = (rest + piece).rpartition("\n")
            if ended:
                yield line, block
        # The last piece is the decoder's flush, which starts in the last line.
        if rest:
            yield line, rest

    def _decoder(self) -> io.IncrementalNewlineDecoder:
        return io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(self.encoding)("hushfilter.mark"), True)


@contextmanager
def open_source(
    path: str | Path, *, encoding: str | None = None, live: bool = False, progress: Progress = None
) -> Iterator[Source]:
    """Open a file, or standard input for "-". With `live`, a slow pipe is not awaited to fill the head."""
    name = "standard input" if str(path) == "-" else str(path)
    try:
        "".encode(encoding or "utf-8")
    except LookupError:
        raise HushfilterError(f"--encoding {encoding} is not a known text encoding") from None
    try:
        with nullcontext(sys.stdin.buffer) if str(path) == "-" else open(path, "rb") as stream:
            yield Source(name, cast(io.BufferedIOBase, stream), encoding, live, progress)
    except gzip.BadGzipFile, EOFError, zlib.error:
        raise HushfilterError(f"{name}: the gzip data is damaged or cut short") from None
    except UnicodeError:
        raise HushfilterError(f"{name}: not valid {encoding} text; check --encoding") from None
    except OSError as error:
        raise HushfilterError(f"{name}: {error.strerror or error}") from None


class _Arrivals(io.RawIOBase):
    """Reads that wait for one whole line at first, and then take only what has already arrived."""

    def __init__(self, stream: io.BufferedIOBase, live: bool, progress: Progress) -> None:
        self.consumed_bytes = 0
        self.progress = progress or (lambda _: None)
        self._stream = stream
        self._live = live and not stream.seekable()
        # A terminal signals its end only once.
        self._ended = False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        data, first, deadline = b"", not self.consumed_bytes, None
        while len(data) < len(buffer) and not self._ended:
            if self._live and (b"\n" in data.lstrip() if first else data):
                deadline = deadline or time.monotonic() + _PATIENCE_SECONDS * first
                if not select.select([self._stream], [], [], max(0, deadline - time.monotonic()))[0]:
                    break
            more = self._stream.read1(len(buffer) - len(data))
            self._ended = not more
            data += more
        buffer[: len(data)] = data
        self.consumed_bytes += len(data)
        self.progress(self.consumed_bytes)
        return len(data)
