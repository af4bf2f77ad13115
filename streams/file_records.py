"""The rows of a file, by column name, and under a table's schema."""

import logging
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from hushfilter.learning.table import Categories, Value, Values, problem
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.profile import MAX_COLUMNS, MAX_VALUES, Table
from hushfilter.streams import file_table
from hushfilter.streams.file_columns import Columns
from hushfilter.streams.file_json import decode_all, is_json, records_of
from hushfilter.streams.file_numbers import decimal_mark, standard
from hushfilter.streams.file_source import Progress, Source, open_source
from hushfilter.streams.file_table import Vocabulary, fold

#: Line numbers, and the row that starts in each, by column name.
Named = Iterator[tuple[Sequence[int], list[dict[str, Value]]]]

log = logging.getLogger(__name__)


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
    progress: Progress = None,
) -> Iterator[list[Record]]:
    """Yield a file's rows in order, in batches that are never empty, as `read_messages` does.

    With `strict`, which follows `labelled` unless given, a value outside the schema is an error. Without, the first
    such value is logged.
    """
    if columns.text or columns.label or columns.spam_labels:
        raise HushfilterError("a table's schema names its columns and classes: leave out the flags that do")
    with open_source(path, encoding=columns.encoding, live=not labelled, progress=progress) as source:
        check = _Check(source, table, labelled, labelled if strict is None else strict)
        for lines, rows in named_rows(source, table, columns, labelled):
            records: list[Record] = []
            try:
                records.extend(map(check.record, lines, rows, strict=False))
            except HushfilterError:
                if records:
                    yield records
                raise
            if records:
                yield records


class _Check:
    def __init__(self, source: Source, table: Table, labelled: bool, strict: bool) -> None:
        self._source, self._table, self._labelled, self._strict = source, table, labelled, strict
        self._classes, self._names = Categories(table.target), table.classes
        self._warned = False

    def record(self, line: int, row: dict[str, Value]) -> Record:
        label, id_ = row.pop(self._table.label, None), row.get("id")
        if self._labelled and (cause := self._classes.problem(label)):
            raise self._source.error(line, cause)
        if not self._warned and (cause := problem(self._table, row)):
            if self._strict:
                raise self._source.error(line, cause)
            log.warning("%s; it and any like it are ignored", self._source.error(line, cause))
            self._warned = True
        name = self._names[self._classes.place(label)] if self._labelled else None
        return Record(line, id_ if type(id_) in (str, int) and id_ != "" else None, row, name)  # type: ignore[arg-type]


def named_rows(source: Source, table: Table | None, columns: Columns, labelled: bool) -> Named:
    """Names are spelled as in the schema. With neither schema nor header, they are `column_1` and so on."""
    if is_json(source):
        return _from_json(source, table)
    names = [column.name for column in table.columns] if table else ["label", "class", "target", columns.label or "id"]
    vocabulary = Vocabulary({*map(fold, names)}, {*map(fold, _spellings(table))})
    return _from_cells(source, file_table.read_table(source, vocabulary, sheet=columns.sheet), table, labelled)


def _spellings(table: Table | None) -> set[str]:
    return {spelling for column in table.columns for spelling in column.spellings} if table else set()


def _speller(table: Table | None) -> Callable[[str], str]:
    known = ["id", *(column.name for column in table.columns)] if table else []
    spelled = {fold(name): name for name in known} | {name: name for name in known}
    return lru_cache(MAX_COLUMNS)(lambda name: spelled.get(name) or spelled.get(fold(name), name.strip()))


def _from_json(source: Source, table: Table | None) -> Named:
    decoder, spell = msgspec.json.Decoder(dict[str, Any]), _speller(table)
    for lines, records in records_of(source):
        rows, cause = decode_all(decoder, records)
        yield lines, [{spell(name): value for name, value in row.items()} for row in rows]
        if cause:
            raise source.error(lines[len(rows)], cause)


def _from_cells(source: Source, grid: file_table.Table, table: Table | None, labelled: bool) -> Named:
    names: list[str] = []
    listed = _spellings(table)
    decimal = decimal_mark(cell for row in grid.sample.rows for cell in row if cell not in listed)
    read = lru_cache(MAX_VALUES)(lambda cell: cell if cell in listed else standard(cell, decimal))
    for lines, rows in grid.batches:
        if not names and grid.header:
            names = _header_names(source, list(map(_speller(table), grid.header)), table, labelled)
        names = names or _placed_names(source, lines[0], rows, table, labelled)
        # A workbook leaves out a row's last cells when they are empty.
        least = len(names) if grid.separator else 0
        bad = next((at for at, row in enumerate(rows) if len(row) < least or "".join(row[len(names) :]).strip()), None)
        yield (
            lines,
            [
                {name: cell if name == "id" else read(cell) for name, cell in zip(names, row, strict=False)}
                for row in rows[:bad]
            ],
        )
        if bad is not None:
            raise source.error(lines[bad], f"the row has {len(rows[bad])} columns, not {len(names)}")


def _header_names(source: Source, names: list[str], table: Table | None, labelled: bool) -> list[str]:
    while len(names) > 1 and not names[-1]:
        names.pop()
    wanted = [column.name for column in (table.columns if labelled else table.attributes)] if table else names
    for name in filter(None, wanted):
        if names.count(name) > 1:
            raise source.error(None, f"the header has the column {name!r} twice")
    absent = [name for name in wanted if name not in names]
    if absent and (labelled or absent == wanted):
        raise source.error(None, f"the header lacks the schema's column {absent[0]!r}")
    return names


def _placed_names(
    source: Source, line: int, rows: Sequence[list[str]], table: Table | None, labelled: bool
) -> list[str]:
    """Without a header, columns are in the schema's order. Rows to be scored may lack the class."""
    if table is None:
        filled = max(number for row in rows for number, cell in enumerate(row, 1) if cell.strip())
        return [f"column_{number}" for number in range(1, filled + 1)]
    width = max(map(len, rows)) if source.is_workbook else len(rows[0])
    wanted = table.columns if labelled or width >= len(table.columns) else table.attributes
    if width < len(wanted):
        raise source.error(line, f"the row has {width} of the schema's {len(wanted)} columns, and there is no header")
    return [column.name for column in wanted]
