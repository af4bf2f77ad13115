"""The one reader of message files."""

import sys
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import msgspec

from hushfilter.schemas.errors import HushfilterError


class Row(NamedTuple):
    line: int
    text: str
    spam: bool | None
    id: str | int | None
    sender: str | None
    source: str | None


@dataclass(frozen=True)
class Columns:
    text: str | None = None
    label: str | None = None
    spam_labels: tuple[str, ...] = ()


class _Record(msgspec.Struct):
    text: str
    label: str | None = None
    id: str | int | None = None
    sender: str | None = None
    source: str | None = None


def read_messages(
    path: str | Path,
    columns: Columns = Columns(),  # noqa: B008
    *,
    labelled: bool,
    progress: Callable[[int], None] | None = None,
) -> Iterator[list[Row]]:
    """Yield the messages of a JSON Lines or label-tab-text file in batches. "-" is standard input."""
    decode = msgspec.json.Decoder(_Record).decode
    number = consumed = 0
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as stream:
            while lines := stream.readlines(1 << 18):
                rows = []
                for line in lines:
                    number += 1
                    consumed += len(line)
                    if not line.strip():
                        continue
                    if line.startswith(b"{"):
                        record = decode(line)
                    else:
                        label, text = line.decode().rstrip("\r\n").split("\t", 1)
                        record = _Record(text, label)
                    if labelled and record.label not in ("spam", "ham"):
                        raise HushfilterError(f"{path}, line {number}: the label is neither spam nor ham")
                    spam = record.label == "spam" if labelled else None
                    rows.append(Row(number, record.text, spam, record.id, record.sender, record.source))
                if progress:
                    progress(consumed)
                if rows:
                    yield rows
    except OSError as error:
        raise HushfilterError(f"{path}: {error.strerror}") from None
    except (ValueError, msgspec.DecodeError):
        raise HushfilterError(f"{path}, line {number}: not a JSON message, nor a label, a tab and a text") from None
