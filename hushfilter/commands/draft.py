"""`hushfilter draft-schema`"""

import json
import logging
import sys
from argparse import Namespace

import msgspec

from hushfilter.commands.options import columns_of
from hushfilter.commands.output import file_progress
from hushfilter.learning.table_draft import MAX_CATEGORIES, Draft
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.profile import Table
from hushfilter.streams.file_records import named_rows
from hushfilter.streams.file_source import open_source
from hushfilter.streams.file_table import fold

CAUTION = "# A draft. Its values and bins come from the data: read them before you share it."

log = logging.getLogger(__name__)


def run(arguments: Namespace) -> None:
    draft, columns = Draft(), columns_of(arguments)
    with (
        file_progress(arguments.file, shown=True) as progress,
        open_source(arguments.file, encoding=columns.encoding, progress=progress) as source,
    ):
        for _, rows in named_rows(source, None, columns, labelled=True):
            draft.add(rows)
    if not draft.rows:
        raise HushfilterError(f"{arguments.file} holds no rows")
    label = _label(draft.names, columns.label)
    drafted = []
    for name in draft.names:
        if fold(name) != "id" and (column := draft.column(name, is_label=name == label)):
            drafted.append(column)
        else:
            log.warning(
                "the column %r is left out: it is empty, an id, prose, or has over %d values", name, MAX_CATEGORIES
            )
    try:
        msgspec.convert({"label": label, "columns": drafted}, Table)
    except msgspec.ValidationError as error:
        raise HushfilterError(f"{arguments.file} gives no valid schema: {error}") from error
    entries = (", ".join(f"{key} = {_toml(value)}" for key, value in column.items()) for column in drafted)
    body = "".join(f"    {{ {entry} }},\n" for entry in entries)
    # TOML is UTF-8, whatever the locale.
    sys.stdout.buffer.write(f"{CAUTION}\nversion = 1\nlabel = {_toml(label)}\ncolumns = [\n{body}]\n".encode())


def _label(names: list[str], flag: str | None) -> str:
    wanted = [fold(flag)] if flag else ["label", "class", "target"]
    found = [name for name in names if fold(name) in wanted]
    if not found and flag and flag.isdecimal() and 1 <= int(flag) <= len(names):
        return names[int(flag) - 1]
    if len(found) != 1:
        raise HushfilterError(f"say which of the {len(names)} columns holds the classes, with --label-column")
    return found[0]


def _toml(value: object) -> str:
    """JSON's strings and arrays are TOML's too, and keep a column on one line. Controls stay escaped."""
    text = json.dumps(value, ensure_ascii=False)
    return "".join(each if each.isprintable() else f"\\U{ord(each):08x}" for each in text)
