"""`hushfilter report`"""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import msgspec

from hushfilter.commands.options import rows_of
from hushfilter.commands.output import report
from hushfilter.commands.report_files import kind_of, reports_of, vocabulary_of
from hushfilter.reports import Reporter
from hushfilter.schemas.reports import PRESETS, Report
from hushfilter.schemas.topics import Topic
from hushfilter.streams.clusters import open_admin
from hushfilter.streams.home import Home


def run(arguments: Namespace) -> None:
    preset, written, withheld = arguments.preset, 0, 0
    with _writer(arguments) as write:
        for reports, left_out in _batches(arguments):
            write(reports)
            preset = reports[0].preset if reports else preset
            written, withheld = written + len(reports), withheld + left_out
    epsilon = round(PRESETS[preset].epsilon, 2)
    if arguments.to:
        report({"written": written, "withheld": withheld, "preset": preset, "epsilon": epsilon}, as_json=arguments.json)
    else:
        spent = f"{written:,} report(s) with the {preset} preset, each at epsilon {epsilon}"
        print(f"{spent}; {withheld:,} text(s) withheld at privacy level 4", file=sys.stderr)


def _batches(arguments: Namespace) -> Iterator[tuple[list[Report], int]]:
    """Reports, and how many texts gave none."""
    vocabulary = vocabulary_of(arguments)
    if kind_of(arguments) == "reports":
        yield from ((reports, 0) for reports in reports_of(arguments, vocabulary))
        return
    reporter = Reporter(arguments.preset, vocabulary.words)
    for rows in rows_of(arguments.file, arguments, labelled=False, bar=not sys.stdout.isatty()):
        reports = reporter.reports([row.text for row in rows])
        yield reports, len(rows) - len(reports)


@contextmanager
def _writer(arguments: Namespace) -> Iterator[Callable[[list[Report]], None]]:
    encoder = msgspec.json.Encoder()
    if arguments.to is None:
        yield lambda reports: print(encoder.encode_lines(reports).decode(), end="", flush=True)
        return
    home = Home(arguments.to)
    with open_admin(home.cluster(shared=False), home.folder) as admin:
        yield lambda reports: admin.write(Topic.REPORTS, list(map(encoder.encode, reports)))
