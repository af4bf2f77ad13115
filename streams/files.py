"""The one reader of message files. Each format gives its rows as `Fields`, and all are checked in one place."""

from collections.abc import Callable, Iterator
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

from hushfilter.schemas.traffic import MAX_TEXT_CHARACTERS
from hushfilter.streams.file_columns import Columns
from hushfilter.streams.file_json import is_json, read_json
from hushfilter.streams.file_labels import Labels
from hushfilter.streams.file_rows import read_rows
from hushfilter.streams.file_source import open_source

__all__ = ["Columns", "Row", "read_messages"]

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
    progress: Callable[[int], None] | None = None,
) -> Iterator[list[Row]]:
    """Yield a file's messages in order, in batches that are never empty. "-" is standard input.

    With `labelled` every row needs a label; without, `spam` is None and a pipe's rows come as soon as they arrive.
    A bad row raises `HushfilterError` after the rows before it. `progress` is told the bytes consumed so far.
    """
    labels = Labels(columns.spam_labels)
    with open_source(path, encoding=columns.encoding, live=not labelled) as source:
        read = read_json if not source.is_workbook and is_json(source) else read_rows
        for fields in read(source, columns, labelled):
            texts = fields.texts
            spam, problem = labels.read(fields.labels) if labelled else ([None] * len(texts), None)
            if max(map(len, texts[: len(spam)]), default=0) > MAX_TEXT_CHARACTERS:
                spam = spam[: next(index for index, text in enumerate(texts) if len(text) > MAX_TEXT_CHARACTERS)]
                problem = f"the text is longer than the limit of {MAX_TEXT_CHARACTERS:,} characters"
            extras = [extra or repeat(None) for extra in (fields.ids, fields.senders, fields.sources)]
            # Row's own constructor is Python code, and would take a third of the time.
            rows = list(map(tuple.__new__, repeat(Row), zip(fields.lines, texts, spam, *extras, strict=False)))
            if progress:
                progress(source.arrivals.consumed_bytes)
            for start in range(0, len(rows), MAX_BATCH_ROWS):
                yield rows[start : start + MAX_BATCH_ROWS]
            if problem:
                raise source.error(fields.lines[len(rows)], problem)
        if labels.unmatched():
            raise source.error(None, f"no row has the label given with --spam-label: {', '.join(columns.spam_labels)}")
        if progress:
            progress(source.arrivals.consumed_bytes)
