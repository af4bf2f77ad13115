"""The one reader of message files. Each format gives its rows as `Fields`, and all are checked in one place."""

from collections.abc import Iterable, Iterator
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

from hushfilter.schemas.traffic import MAX_TEXT_CHARACTERS
from hushfilter.streams.file_columns import Columns, Fields
from hushfilter.streams.file_json import is_json, read_json
from hushfilter.streams.file_labels import Labels
from hushfilter.streams.file_rows import read_rows
from hushfilter.streams.file_source import Progress, open_source

__all__ = ["Columns", "Fields", "Row", "read_fields", "read_messages"]

MAX_BATCH_ROWS = 4096


class Row(NamedTuple):
    line: int
    text: str
    spam: bool | None
    id: str | int | None
    sender: str | None
    source: str | None


def read_messages(
    path: str | Path,
    columns: Columns = Columns(),  # noqa: B008
    *,
    labelled: bool,
    progress: Progress = None,
) -> Iterator[list[Row]]:
    """Yield a file's messages in order, in batches that are never empty. "-" is standard input.

    With `labelled` every row needs a label; without, `spam` is None and a pipe's rows come as soon as they arrive.
    A bad row raises `HushfilterError` after the rows before it. `progress` is told the bytes consumed so far.
    """
    for lines, texts, *optional in read_fields(path, columns, labelled=labelled, progress=progress):
        spam, ids, senders, sources = (field or repeat(None) for field in optional)
        cells = zip(lines, texts, spam, ids, _as_text(senders), _as_text(sources), strict=False)
        # Row's own constructor is Python code, and would take a third of the time.
        rows = list(map(tuple.__new__, repeat(Row), cells))
        for start in range(0, len(rows), MAX_BATCH_ROWS):
            yield rows[start : start + MAX_BATCH_ROWS]


def read_fields(path: str | Path, columns: Columns, *, labelled: bool, progress: Progress = None) -> Iterator[Fields]:
    """As `read_messages`, but column by column, which is faster. The labels are True for spam."""
    labels = Labels(columns.spam_labels)
    with open_source(path, encoding=columns.encoding, live=not labelled, progress=progress) as source:
        for fields in (read_json if is_json(source) else read_rows)(source, columns, labelled):
            spam, problem = labels.read(fields.labels)
            good = len(spam) if problem else len(fields.texts)
            if max(map(len, fields.texts[:good]), default=0) > MAX_TEXT_CHARACTERS:
                good = next(index for index, text in enumerate(fields.texts) if len(text) > MAX_TEXT_CHARACTERS)
                problem = f"the text is longer than the limit of {MAX_TEXT_CHARACTERS:,} characters"
            if good:
                yield Fields._make(field[:good] for field in fields._replace(labels=spam))
            if problem:
                raise source.error(fields.lines[good], problem)
        if labels.unmatched():
            raise source.error(None, f"no row has the label given with --spam-label: {', '.join(columns.spam_labels)}")


def _as_text(values: Iterable[object]) -> Iterator[str | None]:
    return (None if value is None else str(value) for value in values)
