"""`hushfilter classify` on a million rows, beside pandas and scikit-learn. Each is timed as a whole process."""

import csv
import json
import os
import subprocess
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

from benchmarks import classify_peer
from benchmarks.corpora import Corpus, load
from hushfilter import HushfilterError, train

ROWS = 1_000_000
#: A process starts with its parent's peak memory on record, so a small one has to stand between.
METER = """
import os, subprocess, sys
_, status, used = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)
print(used.ru_utime + used.ru_stime, used.ru_maxrss, file=sys.stderr)
sys.exit(status != 0)
"""


class Cost(NamedTuple):
    cpu_seconds: float
    peak_megabytes: float


def run(quick: bool) -> dict:
    corpus = load("super")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        train([(corpus.texts[hand::3], corpus.spam[hand::3]) for hand in range(3)]).save(folder / "model")
        classify_peer.fit(corpus.texts, corpus.spam, str(folder / "peer.npz"))
        ours = [sys.executable, "-m", "hushfilter", "classify", "--model", str(folder / "model")]
        peer = [sys.executable, classify_peer.__file__, str(folder / "peer.npz")]
        # A first run may have to compile the kernel, or bytecode.
        _measure(peer, write_rows(corpus, folder / "few.csv", 10), 10)
        tenth = [_measure(ours, write_rows(corpus, folder / "tenth.csv", ROWS // 10), ROWS // 10) for _ in range(2)][1]
        formats = {}
        for suffix in ("csv",) if quick else ("csv", "jsonl"):
            path = write_rows(corpus, folder / f"rows.{suffix}", ROWS)
            runs = [(_measure(ours, path, ROWS), _measure(peer, path, ROWS)) for _ in range(1 if quick else 3)]
            mine, theirs = map(min, zip(*runs, strict=True))
            ratio = theirs.cpu_seconds / mine.cpu_seconds
            formats[suffix] = {"ratio": ratio, "ours": mine._asdict(), "peer": theirs._asdict()}
    ratio = min(each["ratio"] for each in formats.values())
    return {"ratio": ratio, "rows": ROWS, **formats, "ours_on_a_tenth": tenth._asdict()}


def write_rows(corpus: Corpus, path: Path, size: int) -> Path:
    rows = islice(cycle(zip(corpus.texts, ("spam" if spam else "ham" for spam in corpus.spam), strict=True)), size)
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            writer = csv.writer(file)
            writer.writerow(["text", "label"])
            writer.writerows(rows)
        else:
            file.writelines(json.dumps({"text": text, "label": label}) + "\n" for text, label in rows)
    return path


def _measure(command: list[str], path: Path, rows: int) -> Cost:
    # Both run as installed programs do: from cached bytecode, and with no settings but their own.
    unset = ("PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED", "OPENBLAS_NUM_THREADS")
    environment = {name: value for name, value in os.environ.items() if name not in unset}
    with path.with_suffix(".out").open("w+b") as out:
        arguments = [sys.executable, "-c", METER, *command, str(path)]
        done = subprocess.run(arguments, stdout=out, stderr=subprocess.PIPE, text=True, env=environment)
        out.seek(0)
        verdicts = sum(line.startswith(b"{") for line in out)
    if done.returncode or verdicts != rows:
        raise HushfilterError(f"{command[1:3]} gave {verdicts:,} verdicts for {rows:,} rows: {done.stderr[-500:]}")
    seconds, kilobytes = map(float, done.stderr.split()[-2:])
    return Cost(seconds, kilobytes / 1024)
