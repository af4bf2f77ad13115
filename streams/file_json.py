"""Messages from JSON and JSON Lines: the file is cut into records, and each is decoded on its own."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Any

import msgspec

from hushfilter.streams.file_columns import Choice, Columns, Fields, choose
from hushfilter.streams.file_labels import Label
from hushfilter.streams.file_source import MAX_LINE_CHARACTERS, Source

#: A plain text may start with a bracket too: "[PROMO] ...", "{name}, ...".
_START = re.compile(r"""\s*(\{\s*(["'}]|$)|\[\s*([\[{"\]]|$))""")
_WRAPPER = re.compile(r'\s*\{\s*"(?:messages|data|items|records|rows|results|sms)"\s*:\s*(?=\[)', re.IGNORECASE)
_ONE_A_LINE = re.compile(r"\s*\{.*\}[ \t]*(\n|$)")
_SPACE = re.compile(r"[ \t\n]*")
#: Outside the records: what each mark leads to in each state. "record" stands for any other value.
_GRAMMAR = {
    "top": {"[": "opened", "record": "top"},
    "opened": {"]": "top", "record": "item"},
    "item": {"]": "top", ",": "comma"},
    "comma": {"record": "item"},
    "closed": {"}": "top"},
}
_SAMPLE_RECORDS = 100
_MAX_KEYS = 1000
_TOO_DEEP = "the JSON is nested too deeply: the limit is some 20,000 levels, with a stack of 8 MiB"

#: Line numbers, and the JSON text of the record that starts in each.
Records = tuple[Sequence[int], list[str]]


def is_json(source: Source) -> bool:
    """Also true of JSON with a broken first line, which must be refused and not read as plain text."""
    if source.is_workbook:
        return False
    lines = source.head.lstrip().split("\n", 10)[:10]
    mostly = 2 * sum(line.startswith('{"') for line in lines) >= len(lines)
    return mostly or source.suffix in (".json", ".jsonl", ".ndjson") or bool(_START.match(source.head))


def records_of(source: Source) -> Iterator[Records]:
    by_line = _ONE_A_LINE.match(source.head) and not _WRAPPER.match(source.head)
    return _by_line(source) if by_line else _by_value(source)


def read_json(source: Source, columns: Columns, labelled: bool) -> Iterator[Fields]:
    decoder = None
    for lines, records in records_of(source):
        if not records:
            continue
        decoder = decoder or _decoder(source, lines[0], records[:_SAMPLE_RECORDS], columns, labelled)
        found, problem = decode_all(decoder, records)
        yield _fields(lines, found, labelled)
        if problem:
            hint = "; another field can be named with --text-column" if "missing required" in problem else ""
            raise source.error(lines[len(found)], problem + hint)


def decode_all(decoder: msgspec.json.Decoder[Any], records: list[str]) -> tuple[list[Any], str | None]:
    """The records up to the first bad one, and what is wrong with that."""
    found: list[Any] = []
    try:
        found.extend(map(decoder.decode, records))
    except msgspec.ValidationError as error:
        # msgspec's messages name fields and types, never values.
        return found, f"not a usable record: {error}"
    except msgspec.DecodeError as error:
        return found, f"not valid JSON: {str(error).removeprefix('JSON is malformed: ')}"
    except RecursionError:
        return found, _TOO_DEEP
    return found, None


def _decoder(
    source: Source, line: int, records: list[str], columns: Columns, labelled: bool
) -> msgspec.json.Decoder[Any]:
    """A decoder for the fields that the first records show to matter, or for bare texts."""
    if records[0].startswith('"') and not labelled:
        return msgspec.json.Decoder(str)
    sample, problem = decode_all(msgspec.json.Decoder(dict[str, Any]), records)
    if problem and not sample:
        raise source.error(line, problem)
    keys = list(dict.fromkeys(key for record in sample for key in record))[:_MAX_KEYS]
    rows = [
        [str(value) if isinstance(value := record.get(key), str | int | float) else "" for key in keys]
        for record in sample
    ]
    choice = choose(source, line, keys, rows, columns, labelled)
    names = {field: field if at is None else keys[at] for field, at in zip(Choice._fields, choice, strict=True)}
    # A field that the first records lack is still looked for, unless its name has another use.
    for field in Choice._fields[2:]:
        if names[field] in (names["text"], names["label"]):
            names[field] = f"no {field}"
    fields: list[Any] = [("text", str), *((name, str | int | None, None) for name in ("id", "sender", "source"))]
    if labelled:
        fields.append(("label", Label, None))
    return msgspec.json.Decoder(msgspec.defstruct("Message", fields, rename=names, gc=False))


def _fields(lines: Sequence[int], found: list[Any], labelled: bool) -> Fields:
    if found and isinstance(found[0], str):
        return Fields(lines, found)
    return Fields(
        lines,
        [record.text for record in found],
        [record.label for record in found] if labelled else (),
        [record.id for record in found],
        [record.sender for record in found],
        [record.source for record in found],
    )


def _by_line(source: Source) -> Iterator[Records]:
    for line, block in source.blocks():
        records = block.split("\n")
        lines: Sequence[int] = range(line, line + len(records))
        if min(records)[:1] == "{" == max(records)[:1]:
            yield lines, records
            continue
        # Blank lines are left out, and an array stands for its items.
        lines, filled = [], []
        for number, record in compress(enumerate(records, line), map(str.strip, records)):
            items = _items(record) if record.lstrip().startswith("[") else [record]
            lines += [number] * len(items)
            filled += items
        yield lines, filled


def _items(array: str) -> list[str]:
    try:
        return [bytes(item).decode() for item in msgspec.json.decode(array, type=list[msgspec.Raw])]
    except msgspec.DecodeError, RecursionError:
        # Left whole, it is refused in its turn, after the records before it.
        return [array]


def _by_value(source: Source) -> Iterator[Records]:
    """Any run of records and arrays of them, however it is laid out, holding one record at a time."""
    scan = json.JSONDecoder(parse_int=str).raw_decode
    state, wrapped, text, line = "top", False, "", 1
    for index, (_, piece) in enumerate(source.pieces()):
        text += piece
        lines: list[int] = []
        records: list[str] = []
        at = counted = 0
        problem = None
        if not index and (wrapper := _WRAPPER.match(text)):
            wrapped, at = True, wrapper.end()
        while (at := _SPACE.match(text, at).end()) < len(text):  # type: ignore[union-attr]
            line += text.count("\n", counted, at)
            counted, moves = at, _GRAMMAR[state]
            if text[at] in moves:
                state, at = moves[text[at]], at + 1
                if wrapped and state == "top":
                    state, wrapped = "closed", False
                continue
            if "record" not in moves:
                problem = f"not valid as a JSON array of messages: expected {' or '.join(moves)}"
                break
            try:
                at = scan(text, at)[1]
            except json.JSONDecodeError as error:
                # No token spans lines, so more text can mend only an error in the last one.
                if text.find("\n", error.pos) >= 0:
                    line += text.count("\n", at, error.pos)
                    problem = f"not valid JSON: {error.msg.removesuffix(' at')}"
                elif len(text) - at > MAX_LINE_CHARACTERS:
                    problem = f"the record is not valid JSON within the limit of {MAX_LINE_CHARACTERS:,} characters"
                break
            except RecursionError:
                problem = _TOO_DEEP
                break
            lines.append(line)
            records.append(text[counted:at])
            state = moves["record"]
        yield lines, records
        if problem:
            raise source.error(line, problem)
        line += text.count("\n", counted, at)
        text = text[at:]
    if text or state != "top":
        raise source.error(line, "the JSON is not valid, or is cut short")
