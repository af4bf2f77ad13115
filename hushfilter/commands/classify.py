"""`hushfilter classify`"""

import gc
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import msgspec

from hushfilter.agents.judge import Judge
from hushfilter.api import Classifier
from hushfilter.commands.options import fields_of, records_of
from hushfilter.commands.output import csv_lines, printable
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.model import Model
from hushfilter.schemas.profile import Table
from hushfilter.streams.disk import read_model

SHOWN_CHARACTERS = 90
SHOWN_REASONS = 5

Reasons = list[tuple[str, float]]


class Batch(NamedTuple):
    verdicts: Sequence[msgspec.Struct]
    #: Empty for a table.
    texts: Sequence[str]
    #: Empty without --explain.
    reasons: Sequence[Reasons]


class Call(msgspec.Struct):
    """The verdict on a row of a table."""

    id: str | int
    label: str
    probability: float


def run(arguments: Namespace) -> None:
    if arguments.json and arguments.format not in (None, "jsonl"):
        raise HushfilterError(f"--json cannot go with --format {arguments.format}")
    model = read_model(arguments.model)
    profile = model.about.profile
    batches = _rows(model, profile, arguments) if isinstance(profile, Table) else _messages(model, arguments)
    form = arguments.format or ("text" if sys.stdout.isatty() and not arguments.json else "jsonl")
    # Rows hold no cycles, and looking for some among them and the libraries' objects would take a third of the time.
    gc.freeze()
    gc.set_threshold(100_000)
    for index, batch in enumerate(batches):
        sys.stdout.buffer.write(
            _jsonl(batch) if form == "jsonl" else _csv(batch, not index) if form == "csv" else _text(batch)
        )
        sys.stdout.buffer.flush()


def _messages(model: Model, arguments: Namespace) -> Iterator[Batch]:
    judge, explainer = Judge(model), Classifier(model) if arguments.explain else None
    for lines, texts, _, ids, *_ in fields_of(arguments.file, arguments, labelled=False, bar=not sys.stdout.isatty()):
        if None in ids and any(id_ is not None for id_ in ids):
            ids = [line if id_ is None else id_ for line, id_ in zip(lines, ids, strict=True)]
        verdicts = judge.verdicts(lines if not ids or ids[0] is None else ids, texts)  # type: ignore[arg-type]
        yield Batch(verdicts, texts, [_rounded(explainer.explain(text)) for text in texts] if explainer else ())


def _rows(model: Model, table: Table, arguments: Namespace) -> Iterator[Batch]:
    classifier = Classifier(model)
    for records in records_of(arguments.file, table, arguments, labelled=False, bar=not sys.stdout.isatty()):
        rows = [record.values for record in records]
        ids = [record.line if record.id is None else record.id for record in records]
        chances = classifier.probabilities(rows).max(axis=1).round(4).tolist()
        reasons = [_rounded(classifier.explain(row)) for row in rows] if arguments.explain else ()
        yield Batch(list(map(Call, ids, classifier.predict(rows), chances)), (), reasons)


def _rounded(reasons: Reasons) -> Reasons:
    return [(name, round(weight, 3)) for name, weight in reasons]


def _jsonl(batch: Batch) -> bytes:
    lines: Sequence[object] = batch.verdicts
    if batch.reasons:
        pairs = zip(batch.verdicts, batch.reasons, strict=True)
        lines = [{**msgspec.to_builtins(verdict), "reasons": reasons} for verdict, reasons in pairs]
    return msgspec.json.Encoder().encode_lines(lines)


def _csv(batch: Batch, headed: bool) -> bytes:
    names = batch.verdicts[0].__struct_fields__
    columns: dict[str, Sequence[Any]] = {name: [getattr(each, name) for each in batch.verdicts] for name in names}
    columns |= {"text": batch.texts, "reasons": list(map(_in_words, batch.reasons))}
    columns = {name: cells for name, cells in columns.items() if cells}
    return csv_lines([list(columns)] * headed + list(map(list, zip(*columns.values(), strict=True)))).encode()


def _text(batch: Batch) -> bytes:
    lines = []
    for index, verdict in enumerate(map(msgspec.structs.asdict, batch.verdicts)):
        if batch.texts:
            call = "spam" if verdict["spam"] else "ham"
            lines.append(f"{call:4} {verdict['score']:7.1f}  {batch.texts[index][:SHOWN_CHARACTERS]}")
        else:
            lines.append(f"{verdict['id']:>7}  {verdict['probability']:6.1%}  {verdict['label']}")
        if batch.reasons:
            lines.append(" " * 14 + _in_words(batch.reasons[index]))
    return "".join(printable(line) + "\n" for line in lines).encode()


def _in_words(reasons: Reasons) -> str:
    return ", ".join(f"{name} {weight:+.1f}" for name, weight in reasons[:SHOWN_REASONS])
