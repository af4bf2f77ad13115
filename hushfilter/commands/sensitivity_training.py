"""`hushfilter sensitivity --train-network` and `--train-tree`"""

from argparse import Namespace
from collections.abc import Sequence

import msgspec
import numpy as np

from hushfilter.commands.options import rows_of
from hushfilter.commands.output import report
from hushfilter.commands.tree import growth_of, publish
from hushfilter.commands.tree_table import read_sheet
from hushfilter.learning.table import plain
from hushfilter.privacy.degree_rating import MIDDLES, rule_levels, train_network, train_tree
from hushfilter.privacy.elements import detect
from hushfilter.privacy.network import Found, degrees, policy_degrees
from hushfilter.privacy.tree import Codes
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.sensitivity import TOP_LEVEL
from hushfilter.schemas.traffic import MAX_TEXT_CHARACTERS
from hushfilter.streams.disk import write_file

_TEXTS, _LEVELS = ("text", "message", "body", "sms"), ("level", "rating", "label")
_BATCH_ROWS = 4096


def train(arguments: Namespace, severities: Sequence[float]) -> None:
    if arguments.network or arguments.tree or arguments.summary:
        raise HushfilterError("--network, --tree and --summary are for rating, so they cannot go with training")
    growth, facts = growth_of(arguments), dict[str, object]()
    found, rated = (_unrated(arguments), None) if arguments.from_policy else _rated(arguments)
    if arguments.train_network:
        network = train_network(found, rated, severities)
        write_file(arguments.train_network, msgspec.json.format(msgspec.json.encode(network)) + b"\n")
        targets, some = policy_degrees(found, severities) if rated is None else MIDDLES[rated], found.any(axis=1)
        error = np.abs(degrees(network, found) - targets)[some].sum() / max(some.sum(), 1)
        facts = {"messages": len(found), "with_an_element": int(some.sum()), "mean_error_on_those": float(error)}
    if arguments.train_tree:
        levels = rule_levels(found, severities).astype(np.int64) if rated is None else rated
        publish(train_tree(found, levels, growth), arguments.train_tree, facts, as_json=arguments.json)
    else:
        report(facts, as_json=arguments.json)


def _unrated(arguments: Namespace) -> Found:
    found = [detect([row.text for row in rows]) for rows in rows_of(arguments.file, arguments, labelled=False)]
    if not found:
        raise HushfilterError(f"{arguments.file} holds no messages")
    return np.concatenate(found)


def _rated(arguments: Namespace) -> tuple[Found, Codes]:
    sheet = read_sheet(arguments.file, arguments, _LEVELS[0])
    text, level = sheet.find(arguments.text_column, _TEXTS), sheet.find(arguments.label_column, _LEVELS)
    if text is None or level is None or text == level:
        raise HushfilterError(
            f"{arguments.file} needs the columns `text` and `level`: name others with --text-column and "
            "--label-column, or train without levels with --from-policy"
        )
    texts, levels = [str(row.get(text) or "") for row in sheet.rows], [plain(row.get(level)) for row in sheet.rows]
    for line, each, rated in zip(sheet.lines, texts, levels, strict=True):
        if rated not in range(TOP_LEVEL + 1):
            raise HushfilterError(f"{arguments.file}, line {line}: a level is a whole number from 0 to {TOP_LEVEL}")
        if len(each) > MAX_TEXT_CHARACTERS:
            raise HushfilterError(f"{arguments.file}, line {line}: the text is over {MAX_TEXT_CHARACTERS:,} characters")
    found = [detect(texts[start : start + _BATCH_ROWS]) for start in range(0, len(texts), _BATCH_ROWS)]
    return np.concatenate(found), np.array(levels, np.int64)
