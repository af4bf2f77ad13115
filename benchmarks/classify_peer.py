"""The peer of `hushfilter classify`: pandas and scikit-learn, as a process of its own.

`python classify_peer.py WEIGHTS FILE`. It reads in chunks, so that its memory is flat too.
"""

import os
import sys

# Idle BLAS threads would spin, and be charged to it.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.naive_bayes import MultinomialNB

CHUNK_ROWS = 50_000
VECTORIZER = HashingVectorizer(n_features=1 << 16, alternate_sign=False, norm=None)
FITTED = ("classes_", "class_log_prior_", "feature_log_prob_")


def fit(texts: list[str], spam: np.ndarray, path: str) -> None:
    model = MultinomialNB(alpha=0.2).fit(VECTORIZER.transform(texts), spam)
    np.savez(path, **{name: getattr(model, name) for name in FITTED})


def main(weights: str, path: str) -> None:
    model = MultinomialNB()
    vars(model).update(np.load(weights))
    if path.endswith(".jsonl"):
        chunks = pd.read_json(path, lines=True, chunksize=CHUNK_ROWS, dtype=False)
    else:
        chunks = pd.read_csv(path, usecols=["text"], dtype=str, na_filter=False, chunksize=CHUNK_ROWS)
    for chunk in chunks:
        joint = model.predict_joint_log_proba(VECTORIZER.transform(chunk["text"].tolist()))
        score = joint[:, 1] - joint[:, 0]
        verdicts = pd.DataFrame({"id": chunk.index, "spam": score > 0, "score": score})
        verdicts.to_json(sys.stdout, orient="records", lines=True, double_precision=3)


if __name__ == "__main__":
    main(*sys.argv[1:])
