"""The public corpora, read in place, and the seeded splits that every benchmark uses."""

import csv
import json
import os
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hushfilter.schemas.errors import HushfilterError

DATA = Path(os.environ.get("HUSHFILTER_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))
FILES = {
    "uci": "SMSSpamCollection",
    "super": "super.jsonl",
    "india": "spam_ham_india.csv",
    "indonesian": "indonesian.csv",
    "chinese": "chinese.jsonl",
}


class Corpus(NamedTuple):
    texts: list[str]
    spam: NDArray[np.bool_]

    def take(self, rows: NDArray[np.int64]) -> Corpus:
        return Corpus([self.texts[row] for row in rows], self.spam[rows])


@cache
def load(name: str) -> Corpus:
    path = DATA / FILES[name]
    if not path.exists():
        raise HushfilterError(f"{path} is missing: set HUSHFILTER_DATA to the folder of the corpora")
    with path.open(encoding="utf-8", newline="" if path.suffix == ".csv" else "\n") as lines:
        if path.suffix == ".jsonl":
            rows = [[row["text"], row["label"]] for row in map(json.loads, lines)]
        elif path.suffix == ".csv":
            rows = list(csv.reader(lines))[1:]
        else:
            rows = [line.rstrip("\r\n").split("\t", 1)[::-1] for line in lines]
    # The Indonesian corpus has 0 for normal, 1 for fraud and 2 for promotion.
    return Corpus([text for text, _ in rows], np.array([label not in ("ham", "0") for _, label in rows]))


def split(name: str, seed: int) -> tuple[Corpus, Corpus]:
    """Training and test messages: 3,500 and 1,500 of UCI, as in the founding paper, and 70/30 of the others."""
    corpus = load(name)
    order = np.random.default_rng(seed).permutation(len(corpus.texts))
    middle, end = (3500, 5000) if name == "uci" else (len(order) * 7 // 10, len(order))
    return corpus.take(order[:middle]), corpus.take(order[middle:end])
