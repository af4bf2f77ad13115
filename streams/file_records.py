"""The rows of a file under a table's schema."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from hushfilter.learning.table import OUTSIDE, Categories, Value, Values, problem
from hushfilter.schemas.profile import Table
from hushfilter.streams import file_table
from hushfilter.streams.file_columns import Columns
from hushfilter.streams.file_json import is_json, records_of
from hushfilter.streams.file_source import Source, open_source
from hushfilter.streams.file_table import Vocabulary, fold

#: Line numbers, and the row that starts in each, by column name.
Named = Iterator[tuple[Sequence[int], list[dict[str, Value]]]]


class Record(NamedTuple):
    line: int
    id: str | int | None
    #: Without the class.
    values: Values
    #: The class, as the schema spells it.
    label: str | None


def read_table(
    path: str | Path,
    table: Table,
    columns: Columns = Columns(),  # noqa: B008
    *,
    labelled: bool,
    strict: bool | None = None,
    progress: Callable[[int], None] | None = None,
) -> Iterator[list[Record]]:
    """Yield a file's rows in order, in batches that are never empty, as `read_messages` does.

    With `strict`, which follows `labelled` unless given, a value outside the schema is an error.
    """
    classes, names = Categories(table.target), table.classes
    strict = labelled if strict is None else strict
    with open_source(path, encoding=columns.encoding, live=not labelled) as source:
        read = _from_json if not source.is_workbook and is_json(source) else _from_cells
        for lines, rows in read(source, table, columns, labelled):
            records, cause = [], None
            for line, row in zip(lines, rows, strict=False):
                label, id_ = row.pop(table.label, None), row.get("id")
                place = classes.place(label) if labelled else OUTSIDE
                cause = (classes.problem(label) if labelled else None) or (problem(table, row) if strict else None)
                if cause:
                    break
                id_ = id_ if isinstance(id_, str | int) and id_ != "" else None
                records.append(Record(line, id_, row, names[place] if labelled else None))
            if progress:
                progress(source.arrivals.consumed_bytes)
            if records:
                yield records
            if cause:
                raise source.error(lines[len(records)], cause)


def _from_json(source: Source, table: Table, columns: Columns, labelled: bool) -> Named:
    decoder = msgspec.json.Decoder(dict[str, Value])
    for lines, records in records_of(source):
        yield lines, list(map(decoder.decode, records))


def _from_cells(source: Source, table: Table, columns: Columns, labelled: bool) -> Named:
    names = [column.name for column in table.columns]
    values = {fold(spelling) for column in table.columns for spelling in column.spellings}
    grid = file_table.read_table(source, Vocabulary({*map(fold, names)}, values), sheet=columns.sheet)
    for lines, rows in grid.batches:
        yield lines, [dict(zip(grid.header or names, row, strict=False)) for row in rows]
