"""`hushfilter tree`"""

import logging
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from hushfilter.commands.options import checked, records_of
from hushfilter.commands.output import print_json, printable, report
from hushfilter.commands.tree_table import Row, Sheet, read_sheet
from hushfilter.learning.table import Categories, Values, categories_of, places_of, plain
from hushfilter.learning.table_draft import Draft
from hushfilter.privacy.tree import Codes, grow, predict, rules_of
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.profile import Table
from hushfilter.schemas.sensitivity import Attribute, Growth, Tree
from hushfilter.streams.disk import write_file
from hushfilter.streams.file_profiles import read_schema

logger = logging.getLogger(__name__)

#: Without a schema, a column with more values is taken for names, and left out.
MAX_CATEGORIES = 32
_LABELS = ("class", "label", "target")


def run(arguments: Namespace) -> None:
    growth = growth_of(arguments)
    if arguments.schema and arguments.label_column:
        raise HushfilterError("a schema names its own label, so --schema cannot go with --label-column")
    if arguments.schema:
        table = read_schema(arguments.schema)
        rows = _under_schema(arguments.file, table, arguments)
    else:
        sheet = read_sheet(arguments.file, arguments, _LABELS[0])
        table, rows = _schema_of(sheet, arguments), sheet.rows
    sizes = [column.size for column in table.attributes]
    tree = Tree(
        epsilon=growth.epsilon,
        label=table.label,
        classes=table.classes,
        attributes=tuple(
            Attribute(each.column.name, tuple(map(each.name, range(each.column.size)))) for each in categories_of(table)
        ),
        root=grow(places_of(table, rows), _labels(table, rows), sizes, len(table.classes), growth),
    )
    facts = {"label": table.label, "public_values": bool(arguments.schema)}
    if arguments.test:
        facts["test_accuracy"] = _accuracy(tree, table, arguments)
    publish(tree, arguments.out, facts, as_json=arguments.json)


def growth_of(arguments: Namespace) -> Growth:
    return checked(Growth, epsilon=arguments.epsilon, depth=arguments.depth, score=arguments.score)


def publish(tree: Tree, path: Path | None, facts: dict[str, object], *, as_json: bool) -> None:
    """The number of rows is not shown: it is no part of what epsilon covers."""
    if path:
        write_file(path, msgspec.json.encode(tree))
    facts = {"epsilon": tree.epsilon} | facts
    if as_json:
        print_json(facts | {"rules": rules_of(tree)})
        return
    report({name: printable(fact) if isinstance(fact, str) else fact for name, fact in facts.items()}, as_json=False)
    print("", *map(printable, rules_of(tree)), sep="\n")


def _under_schema(path: str, table: Table, arguments: Namespace) -> list[Row]:
    batches = records_of(path, table, arguments, labelled=True)
    return [{**record.values, table.label: record.label} for records in batches for record in records]


def _labels(table: Table, rows: Sequence[Values]) -> Codes:
    place = Categories(table.target).place
    return np.array([place(row.get(table.label)) for row in rows], np.int64)


def _accuracy(tree: Tree, table: Table, arguments: Namespace) -> float:
    if arguments.schema:
        rows = _under_schema(arguments.test, table, arguments)
    else:
        sheet = read_sheet(arguments.test, arguments, _LABELS[0])
        if missing := [column.name for column in table.columns if column.name not in sheet.names]:
            raise HushfilterError(f"{arguments.test} has no column {missing[0]!r}")
        rows = sheet.rows
    if not rows:
        raise HushfilterError(f"{arguments.test} holds no rows")
    labels = _labels(table, rows)
    return float(np.mean((predict(tree.root, places_of(table, rows)) == labels) & (labels >= 0)))


def _schema_of(sheet: Sheet, arguments: Namespace) -> Table:
    if (label := sheet.find(arguments.label_column, _LABELS)) is None:
        label = sheet.names[-1]
        logger.warning("the last column, %r, is taken as the class; --label-column names another", label)
    for line, row in zip(sheet.lines, sheet.rows, strict=True):
        if plain(row.get(label)) == "":
            raise HushfilterError(f"{arguments.file}, line {line}: no class in {label!r}; see --label-column")
    draft = Draft()
    draft.add(sheet.rows)
    columns = []
    for name in sheet.names:
        column = draft.column(name, is_label=name == label)
        values = (column or {}).get("values")
        if column and (name == label or not isinstance(values, list) or len(values) <= MAX_CATEGORIES):
            columns.append(column)
        else:
            logger.warning("the column %r is left out: it is empty, or has over %d values", name, MAX_CATEGORIES)
    try:
        table = msgspec.convert({"label": label, "columns": columns}, Table)
    except msgspec.ValidationError as error:
        raise HushfilterError(f"{arguments.file} gives no tree for the column {label!r}: {error}") from None
    logger.warning("epsilon does not cover the values and bins, which come from the file; --schema gives public ones")
    return table
