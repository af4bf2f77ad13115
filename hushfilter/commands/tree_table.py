"""A whole table that comes with no schema: for `tree`, and for training on rated messages."""

from argparse import Namespace
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from hushfilter.commands.options import columns_of
from hushfilter.learning.table import Value
from hushfilter.schemas.errors import HushfilterError
from hushfilter.streams.file_records import named_rows
from hushfilter.streams.file_source import open_source
from hushfilter.streams.file_table import fold

MAX_CELLS = 20_000_000

Row = dict[str, Value]


class Sheet(NamedTuple):
    #: Without a header, "column_1" and so on.
    names: list[str]
    lines: list[int]
    rows: list[Row]

    def find(self, flag: str | None, usual: Collection[str]) -> str | None:
        """The column that a flag gives by name or number, or else the first with a usual name."""
        if flag is None:
            return next((name for wanted in usual for name in self.names if fold(name) == wanted), None)
        named = [name for name in self.names if fold(name) == fold(flag)]
        if not named and not (flag.isdecimal() and 1 <= int(flag) <= len(self.names)):
            raise HushfilterError(f"{flag} is none of the {len(self.names)} columns")
        return named[0] if named else self.names[int(flag) - 1]


def read_sheet(path: str, arguments: Namespace, label: str) -> Sheet:
    """`label` is the usual name of the column of classes, which makes the header surer."""
    names: Row = {}
    lines: list[int] = []
    rows: list[Row] = []
    columns = replace(columns_of(arguments), label=arguments.label_column or label)
    with open_source(path, encoding=columns.encoding) as source:
        for more_lines, more in named_rows(source, None, columns, labelled=True):
            lines += more_lines[: len(more)]
            rows += more
            names |= dict.fromkeys(name for row in more for name in row if name)
            if len(rows) * len(names) > MAX_CELLS:
                raise source.error(None, f"the table has more than the limit of {MAX_CELLS:,} cells")
        if not names:
            raise source.error(None, "it holds no rows")
    return Sheet(list(names), lines, rows)
