"""Reports on standard output, progress on standard error."""

import csv
import io
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager

import msgspec

#: Smaller files are read before a bar could be seen.
PROGRESS_BYTES = 4 << 20
#: Where a spreadsheet may start a formula: a cell's start, and after `;` or a line end if it splits cells at those.
_FORMULA = re.compile(r"""^(?=[\t\r]|\s*[-=+@＝＋－＠])|(?<=[;\t\r\n])(?=[ "]*(?!-\))[-=+@])""")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def print_json(value: object) -> None:
    print(msgspec.json.format(msgspec.json.encode(value)).decode())


def report(facts: object, *, as_json: bool, verbatim: str | None = None) -> None:
    """A struct or mapping, as JSON or as one aligned line for each fact. The keys under `verbatim` are a user's."""
    if as_json:
        print_json(facts)
        return
    lines = list(_lines(msgspec.to_builtins(facts), "", verbatim))
    width = max(len(name) for name, _ in lines)
    for name, text in lines:
        print(printable(f"{name:{width}}  {text}").rstrip())


def _lines(facts: Mapping[str, object], indent: str, verbatim: str | None = None) -> Iterator[tuple[str, str]]:
    for name, value in facts.items():
        label = indent + name.replace("_", " ")
        if isinstance(value, dict) and value:
            yield label, ""
            inner = indent + "  "
            yield from ((inner + key, _text(value[key])) for key in value) if name == verbatim else _lines(value, inner)
        else:
            yield label, _text(value)


def _text(value: object) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case float():
            return f"{value:.4g}"
        case int():
            return f"{value:,}"
        case None | [] | {} if not value:
            return "none"
        case [*items]:
            return ", ".join(map(_text, items))
    return str(value)


def printable(text: str) -> str:
    """An SMS must not be able to send escape sequences to a terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def csv_lines(rows: Iterable[Iterable[object]]) -> str:
    """CSV in which no text can run as a formula: an apostrophe goes before whatever would."""
    lines = io.StringIO()
    csv.writer(lines, lineterminator="\r\n").writerows(map(_cell, row) for row in rows)
    return lines.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "true" if value else "false"
    return _FORMULA.sub("'", _CONTROL.sub(" ", value)) if isinstance(value, str) else value


@contextmanager
def file_progress(path: str, *, shown: bool) -> Iterator[Callable[[int], None] | None]:
    if not (shown and sys.stderr.isatty() and os.path.isfile(path) and os.path.getsize(path) > PROGRESS_BYTES):
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Reading", total=os.path.getsize(path))
        yield lambda done: bar.update(task, completed=done)
