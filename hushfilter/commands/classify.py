"""`hushfilter classify`"""

import sys
from argparse import Namespace

import msgspec

from hushfilter.agents.judge import Judge
from hushfilter.commands.options import rows_of
from hushfilter.commands.output import printable
from hushfilter.streams.disk import read_model

SHOWN_CHARACTERS = 90


def run(arguments: Namespace) -> None:
    judge = Judge(read_model(arguments.model))
    for_people = sys.stdout.isatty() and not arguments.json
    encoder = msgspec.json.Encoder()
    for rows in rows_of(arguments.file, arguments, labelled=False, bar=not sys.stdout.isatty()):
        verdicts = judge.verdicts([row.line if row.id is None else row.id for row in rows], [row.text for row in rows])
        if for_people:
            for row, verdict in zip(rows, verdicts, strict=True):
                print(
                    f"{'spam' if verdict.spam else 'ham':4} {verdict.score:7.1f} ",
                    printable(row.text[:SHOWN_CHARACTERS]),
                )
        else:
            sys.stdout.buffer.write(encoder.encode_lines(verdicts))
        sys.stdout.flush()
