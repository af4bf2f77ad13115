"""What `report`, `campaigns` and `miner` read: vocabularies, files of reports, and the kind of a file."""

import io
import os
import re
import sys
from argparse import Namespace
from collections.abc import Iterator
from typing import cast

import msgspec

from hushfilter.privacy.distortion import fault
from hushfilter.privacy.vocabulary import Vocabulary, english
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.reports import Report
from hushfilter.streams.file_json import records_of
from hushfilter.streams.file_profiles import read_vocabulary
from hushfilter.streams.file_source import open_source

_REPORTS = re.compile(r'\s*[\[{].{0,2000}?"bits"\s*:', re.DOTALL)
_NUMBERS = re.compile(r'[\d\s,;"]*\d[\d\s,;"]*')


def vocabulary_of(arguments: Namespace) -> Vocabulary:
    return Vocabulary(read_vocabulary(arguments.vocabulary).words) if arguments.vocabulary else english()


def kind_of(arguments: Namespace) -> str:
    """Baskets of named items look like texts, so only those of numbers are known without --kind."""
    if arguments.kind:
        return str(arguments.kind)
    if arguments.file == "-":
        head = cast(io.BufferedReader, sys.stdin.buffer).peek().decode("utf-8-sig", "ignore")
    elif os.path.exists(arguments.file) and not (os.path.isfile(arguments.file) or os.path.isdir(arguments.file)):
        raise HushfilterError(f"{arguments.file} can be read only once: say what it holds with --kind")
    else:
        with open_source(arguments.file, encoding=arguments.encoding) as source:
            head = "" if source.is_workbook else source.head
    return "reports" if _REPORTS.match(head) else "baskets" if _NUMBERS.fullmatch(head[:2000]) else "texts"


def reports_of(arguments: Namespace, vocabulary: Vocabulary) -> Iterator[list[Report]]:
    """Batches that are never empty, all with the preset of the first report."""
    decode, preset = msgspec.json.Decoder(Report).decode, None
    with open_source(arguments.file, encoding=arguments.encoding) as source:
        for lines, records in records_of(source):
            reports = []
            for line, record in zip(lines, records, strict=True):
                try:
                    reports.append(decode(record))
                except (ValueError, RecursionError) as error:
                    raise source.error(line, f"not a report: {error}") from None
                preset = preset or reports[0].preset
                if cause := fault(reports[-1], vocabulary, preset):
                    raise source.error(line, cause)
            if reports:
                yield reports
