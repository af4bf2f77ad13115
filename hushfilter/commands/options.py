"""From the options that several commands share to checked values."""

from argparse import Namespace
from collections.abc import Iterator
from typing import TypeVar

import msgspec

from hushfilter.commands.output import file_progress
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.federation import Schedule
from hushfilter.schemas.privacy import Privacy
from hushfilter.streams.files import Columns, Row, read_messages

T = TypeVar("T")


def checked(kind: type[T], **fields: object) -> T:
    """A struct from the options that were given, under the same rules as when it is read from a file."""
    try:
        return msgspec.convert({name: value for name, value in fields.items() if value is not None}, kind)
    except msgspec.ValidationError as error:
        raise HushfilterError(f"a setting is wrong: {error}") from error


def privacy_of(arguments: Namespace) -> Privacy:
    if arguments.exact and (arguments.epsilon is not None or arguments.delta is not None):
        raise HushfilterError("--exact adds no noise, so it cannot go with --epsilon or --delta")
    names = ("exact", "epsilon", "delta", "colluders")
    return checked(Privacy, **{name: getattr(arguments, name) for name in names})


def schedule_of(arguments: Namespace) -> Schedule:
    seconds = arguments.round_seconds
    return checked(Schedule, round_seconds=seconds, join_seconds=min(seconds, 5.0), min_messages=arguments.min_messages)


def rows_of(path: str, arguments: Namespace, *, labelled: bool, bar: bool = True) -> Iterator[list[Row]]:
    columns = Columns(arguments.text_column, arguments.label_column, tuple(arguments.spam_label))
    with file_progress(path, shown=bar) as progress:
        yield from read_messages(path, columns, labelled=labelled, progress=progress)


def texts_and_labels(rows: list[Row]) -> tuple[list[str], list[bool]]:
    return [row.text for row in rows], [bool(row.spam) for row in rows]
