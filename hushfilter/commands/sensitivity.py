"""`hushfilter sensitivity`. No text is ever printed: the most private ones are what it looks for."""

import sys
from argparse import Namespace
from collections import Counter
from itertools import compress
from pathlib import Path

import msgspec
import numpy as np

from hushfilter.commands.options import rows_of
from hushfilter.commands.output import printable, report
from hushfilter.learning.table import plain
from hushfilter.privacy.degree_rating import SEVERITIES, Rater, Ratings
from hushfilter.schemas.errors import HushfilterError, RejectedError
from hushfilter.schemas.sensitivity import MAX_FILE_BYTES, NAMES, TOP_LEVEL, Network, Sensitivity, Tree
from hushfilter.streams.disk import read_file
from hushfilter.streams.files import Row


def run(arguments: Namespace) -> None:
    severities = _severities(arguments.severity)
    if arguments.train_network or arguments.train_tree:
        from hushfilter.commands.sensitivity_training import train

        train(arguments, severities)
        return
    if arguments.from_policy or any(getattr(arguments, name) is not None for name in ("epsilon", "depth", "score")):
        raise HushfilterError("--from-policy, --epsilon, --depth and --score go with --train-network or --train-tree")
    rater = Rater(severities, _load(arguments.network, Network), _load(arguments.tree, Tree))
    for_people, totals = sys.stdout.isatty() and not arguments.json, Totals()
    for rows in rows_of(arguments.file, arguments, labelled=False, bar=arguments.summary or not sys.stdout.isatty()):
        ratings = rater.rate([row.text for row in rows])
        totals.add(ratings)
        if not arguments.summary:
            _print(rows, ratings, for_people=for_people)
    if arguments.summary or for_people:
        report(totals.summary(), as_json=arguments.json)


class Totals:
    def __init__(self) -> None:
        self._levels: Counter[int] = Counter()
        self._elements = np.zeros(len(NAMES), np.int64)
        self._degrees = 0.0

    def add(self, ratings: Ratings) -> None:
        self._levels.update(ratings.levels.tolist())
        self._elements += ratings.found.sum(axis=0)
        self._degrees += float(ratings.degrees.sum())

    def summary(self) -> dict[str, object]:
        messages = self._levels.total()
        return {
            "messages": messages,
            "mean_degree": round(self._degrees / max(messages, 1), 4),
            "share_at_level_4": round(self._levels[TOP_LEVEL] / max(messages, 1), 6),
            "levels": {str(level): self._levels[level] for level in range(TOP_LEVEL + 1)},
            "elements": dict(zip(NAMES, self._elements.tolist(), strict=True)),
        }


def _print(rows: list[Row], ratings: Ratings, *, for_people: bool) -> None:
    fields = zip(rows, ratings.degrees.round(3).tolist(), ratings.levels.tolist(), ratings.found.tolist(), strict=True)
    rated = [
        Sensitivity(row.line if row.id is None else row.id, degree, level, tuple(compress(NAMES, found)))
        for row, degree, level, found in fields
    ]
    if for_people:
        for each in rated:
            elements = ", ".join(each.elements)
            print(f"{printable(str(each.id)):>8}  level {each.level}  degree {each.degree:.2f}  {elements}".rstrip())
    else:
        sys.stdout.buffer.write(msgspec.json.Encoder().encode_lines(rated))
    sys.stdout.flush()


def _severities(settings: list[str]) -> tuple[float, ...]:
    severities = dict(zip(NAMES, SEVERITIES, strict=True))
    for setting in settings:
        name, _, text = setting.partition("=")
        if name not in severities or not isinstance(value := plain(text), float) or not 0 <= value <= 1:
            raise HushfilterError(f"--severity takes ELEMENT=S, with S from 0 to 1 and one of: {', '.join(NAMES)}")
        severities[name] = value
    return tuple(severities.values())


def _load[T](path: Path | None, kind: type[T]) -> T | None:
    try:
        return None if path is None else msgspec.json.decode(read_file(path, MAX_FILE_BYTES), type=kind)
    except (ValueError, RecursionError) as error:
        raise RejectedError(f"{path} is not a {kind.__name__.lower()} that hushfilter saved: {error}") from error
