"""Reading texts and labels from a file, beside pandas, which is told the layout that we have to find."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from benchmarks.classify import ROWS, write_rows
from benchmarks.corpora import load
from hushfilter import HushfilterError
from hushfilter.streams.files import Columns, read_fields


def ours(path: Path) -> int:
    return sum(sum(fields.labels) for fields in read_fields(path, Columns(), labelled=True))


def peer(path: Path) -> int:
    if path.suffix == ".jsonl":
        table = pd.read_json(path, lines=True, dtype=False)
    else:
        table = pd.read_csv(path, dtype={"text": object, "label": "category"}, na_filter=False)
    return int((table["label"] == "spam").sum())


def run(quick: bool) -> dict:
    rows, formats = ROWS // 5 if quick else ROWS, {}
    with tempfile.TemporaryDirectory() as folder:
        for suffix in ("csv", "jsonl"):
            path = write_rows(load("super"), Path(folder, f"rows.{suffix}"), rows)
            (mine, spam), (theirs, their_spam) = (min(_timed(read, path) for _ in range(3)) for read in (ours, peer))
            if spam != their_spam:
                raise HushfilterError(f"we read {spam:,} spam messages, and pandas {their_spam:,}")
            formats[suffix] = {"ratio": theirs / mine, "rows_a_second": rows / mine}
    return {"ratio": min(each["ratio"] for each in formats.values()), "rows": rows, **formats}


def _timed(read: Callable[[Path], int], path: Path) -> tuple[float, int]:
    start = time.process_time()
    spam = read(path)
    return time.process_time() - start, spam
