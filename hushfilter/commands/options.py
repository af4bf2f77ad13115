"""From the options that several commands share to checked values."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from hushfilter.commands.output import file_progress
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.federation import Schedule
from hushfilter.schemas.privacy import Privacy
from hushfilter.schemas.profile import Profile, Table, Words
from hushfilter.streams.file_profiles import paper_dictionary, read_schema, read_vocabulary
from hushfilter.streams.file_records import Record, read_table
from hushfilter.streams.files import Columns, Fields, Row, read_fields, read_messages


def checked[T](kind: type[T], **fields: object) -> T:
    """A struct from the options that were given, under the same rules as when it is read from a file."""
    try:
        return msgspec.convert({name: value for name, value in fields.items() if value is not None}, kind)
    except msgspec.ValidationError as error:
        raise HushfilterError(f"a setting is wrong: {error}") from error


def privacy_of(arguments: Namespace) -> Privacy:
    exact = arguments.exact or _is_paper(arguments)
    if exact and (arguments.epsilon is not None or arguments.delta is not None):
        flag = "--exact" if arguments.exact else "the paper's profile"
        raise HushfilterError(f"{flag} adds no noise, so it cannot go with --epsilon or --delta")
    names = ("epsilon", "delta", "colluders")
    return checked(Privacy, exact=exact, **{name: getattr(arguments, name) for name in names})


def profile_of(arguments: Namespace) -> Profile:
    if arguments.schema and (arguments.profile or arguments.vocabulary):
        raise HushfilterError("--schema is for tables, so it cannot go with --profile or --vocabulary")
    if arguments.vocabulary and arguments.profile == "words":
        raise HushfilterError("--vocabulary is for --profile paper")
    if arguments.schema:
        return read_schema(arguments.schema)
    if arguments.vocabulary:
        return read_vocabulary(arguments.vocabulary)
    return paper_dictionary() if _is_paper(arguments) else Words()


def _is_paper(arguments: Namespace) -> bool:
    """Not every command that has the privacy options has the profile's."""
    return getattr(arguments, "profile", None) == "paper" or bool(getattr(arguments, "vocabulary", None))


def schedule_of(arguments: Namespace) -> Schedule:
    seconds = arguments.round_seconds
    return checked(Schedule, round_seconds=seconds, join_seconds=min(seconds, 5.0), min_messages=arguments.min_messages)


def columns_of(arguments: Namespace) -> Columns:
    spam_labels = tuple(arguments.spam_label)
    return Columns(arguments.text_column, arguments.label_column, spam_labels, arguments.encoding, arguments.sheet)


def rows_of(path: str, arguments: Namespace, *, labelled: bool, bar: bool = True) -> Iterator[list[Row]]:
    with file_progress(path, shown=bar) as progress:
        yield from read_messages(path, columns_of(arguments), labelled=labelled, progress=progress)


def fields_of(path: str, arguments: Namespace, *, labelled: bool, bar: bool = True) -> Iterator[Fields]:
    with file_progress(path, shown=bar) as progress:
        yield from read_fields(path, columns_of(arguments), labelled=labelled, progress=progress)


def records_of(
    path: str, table: Table, arguments: Namespace, *, labelled: bool, strict: bool | None = None, bar: bool = True
) -> Iterator[list[Record]]:
    with file_progress(path, shown=bar) as progress:
        yield from read_table(path, table, columns_of(arguments), labelled=labelled, strict=strict, progress=progress)


def examples_of(
    path: str, profile: Profile, arguments: Namespace, *, strict: bool
) -> Iterator[tuple[Sequence[Any], Sequence[Any]]]:
    """Batches of texts and whether each is spam, or of a table's rows and their classes. There is at least one."""
    empty = True
    if isinstance(profile, Table):
        for records in records_of(path, profile, arguments, labelled=True, strict=strict):
            empty = False
            yield [record.values for record in records], [record.label for record in records]
    else:
        for fields in fields_of(path, arguments, labelled=True):
            empty = False
            yield fields.texts, fields.labels
    if empty:
        raise HushfilterError(f"{'standard input' if path == '-' else path} holds no labelled rows")


def texts_and_labels(rows: list[Row]) -> tuple[list[str], list[bool]]:
    return [row.text for row in rows], [bool(row.spam) for row in rows]
