"""The verdicts on a file, as JSON Lines, CSV or text."""

import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from itertools import repeat

import msgspec

from hushfilter.agents.judge import EXPLAINED_TOKENS, Judge
from hushfilter.api import Classifier
from hushfilter.commands.options import fields_of, records_of
from hushfilter.commands.output import csv_lines, printable
from hushfilter.schemas.model import Model
from hushfilter.schemas.profile import Table
from hushfilter.schemas.traffic import Case, Id, Prediction, Verdict
from hushfilter.streams.disk import read_model

SHOWN_CHARACTERS = 90
SHOWN_TOKENS = 5

Tokens = list[tuple[str, float]]


class Messages(msgspec.Struct):
    verdicts: list[Verdict]
    texts: Sequence[str]

    def records(self) -> Sequence[object]:
        return self.verdicts

    def cells(self) -> Iterator[dict[str, object]]:
        for verdict, text in zip(self.verdicts, self.texts, strict=True):
            cells = {name: getattr(verdict, name) for name in ("id", "spam", "score", "action", "model")}
            yield cells | {"text": text} | _cell(verdict.tokens)

    def lines(self) -> Iterator[str]:
        for verdict, text in zip(self.verdicts, self.texts, strict=True):
            yield f"{'spam' if verdict.spam else 'ham':4} {verdict.score:7.1f}  {text[:SHOWN_CHARACTERS]}"
            yield from _line(verdict.tokens)


class Rows(msgspec.Struct):
    predictions: list[tuple[Prediction, Tokens | None]]

    def records(self) -> Sequence[object]:
        return [
            each if tokens is None else msgspec.to_builtins(each) | {"tokens": tokens}
            for each, tokens in self.predictions
        ]

    def cells(self) -> Iterator[dict[str, object]]:
        return (msgspec.structs.asdict(each) | _cell(tokens) for each, tokens in self.predictions)

    def lines(self) -> Iterator[str]:
        for each, tokens in self.predictions:
            yield f"{each.id:>5} {each.probability:6.1%}  {each.label}"
            yield from _line(tokens)


def write_verdicts(arguments: Namespace, form: str) -> None:
    for index, batch in enumerate(_batches(read_model(arguments.model), arguments)):
        sys.stdout.buffer.write(_render(batch, form, first=not index))
        sys.stdout.buffer.flush()


def _batches(model: Model, arguments: Namespace) -> Iterator[Messages | Rows]:
    profile = model.about.profile
    return _rows(model, profile, arguments) if isinstance(profile, Table) else _messages(model, arguments)


def _messages(model: Model, arguments: Namespace) -> Iterator[Messages]:
    judge = Judge(model)
    for fields in fields_of(arguments.file, arguments, labelled=False, bar=not sys.stdout.isatty()):
        explained = range(len(fields.texts) if arguments.explain else 0)
        yield Messages(judge.verdicts(_ids(fields.ids, fields.lines), fields.texts, explained=explained), fields.texts)


def _rows(model: Model, table: Table, arguments: Namespace) -> Iterator[Rows]:
    judge, classifier = Judge(model), Classifier(model)
    for records in records_of(arguments.file, table, arguments, labelled=False, bar=not sys.stdout.isatty()):
        cases = [Case(each.line if each.id is None else each.id, dict(each.values)) for each in records]
        tokens = (_explain(classifier, case) for case in cases) if arguments.explain else repeat(None)
        yield Rows(list(zip(judge.predictions(cases), tokens, strict=False)))


def _ids(given: Sequence[Id | None], lines: Sequence[int]) -> Sequence[Id]:
    """A row that has no id goes by its line number."""
    if given.count(None) == len(given):
        return lines
    return [line if id_ is None else id_ for id_, line in zip(given, lines, strict=True)]


def _explain(classifier: Classifier, case: Case) -> Tokens:
    return [(name, round(weight, 3)) for name, weight in classifier.explain(case.values)[:EXPLAINED_TOKENS]]


def _render(batch: Messages | Rows, form: str, *, first: bool) -> bytes:
    if form == "jsonl":
        return msgspec.json.Encoder().encode_lines(batch.records())
    if form == "text":
        return "".join(printable(line) + "\n" for line in batch.lines()).encode()
    rows = list(batch.cells())
    return (csv_lines([rows[0]] if first else []) + csv_lines(row.values() for row in rows)).encode()


def _cell(tokens: Tokens | None) -> dict[str, object]:
    return {} if tokens is None else {"tokens": _in_words(tokens)}


def _line(tokens: Tokens | None) -> list[str]:
    return [" " * 14 + _in_words(tokens[:SHOWN_TOKENS])] if tokens else []


def _in_words(tokens: Tokens) -> str:
    return ", ".join(f"{name} {weight:+.1f}" for name, weight in tokens)
