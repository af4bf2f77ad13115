"""Spam F1 without noise on each corpus, beside two scikit-learn models on the same splits."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from benchmarks.corpora import FILES, Corpus, split
from hushfilter.learning.classifier import Classifier
from hushfilter.learning.counts import Floats, count
from hushfilter.learning.evaluation import quality
from hushfilter.learning.features import WORDS
from hushfilter.schemas.model import About, Model

Method = Callable[[Corpus, list[str]], NDArray[np.bool_]]


def counts_of(corpus: Corpus) -> Floats:
    return count(WORDS, WORDS.extract(corpus.texts), corpus.spam).astype(np.float64)


def classifier_of(counts: Floats, variance: float = 0.0) -> Classifier:
    return Classifier(Model(About(WORDS.digest, noise_variance=variance), counts))


def fit(corpus: Corpus) -> Classifier:
    return classifier_of(counts_of(corpus))


def ours(train: Corpus, texts: list[str]) -> NDArray[np.bool_]:
    return fit(train).score(texts) > 0


def naive_bayes(train: Corpus, texts: list[str]) -> NDArray[np.bool_]:
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.pipeline import make_pipeline

    return make_pipeline(CountVectorizer(), MultinomialNB(alpha=0.2)).fit(*train).predict(texts)


def character_svm(train: Corpus, texts: list[str]) -> NDArray[np.bool_]:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5))
    return make_pipeline(characters, LinearSVC(C=10, random_state=0)).fit(*train).predict(texts)


def mean_f1(method: Method, corpus: str, seeds: range) -> float:
    splits = (split(corpus, seed) for seed in seeds)
    return float(np.mean([quality(test.spam, method(train, test.texts)).f1 for train, test in splits]))


def run(quick: bool) -> dict[str, object]:
    """A quick run measures the peers on UCI alone."""
    results: dict[str, object] = {}
    for corpus in FILES:
        seeds = range({"uci": 20, "super": 3}.get(corpus, 10))
        methods: dict[str, Method] = {"hushfilter": ours}
        if corpus == "uci" or not quick:
            methods |= {"naive_bayes": naive_bayes, "character_svm": character_svm}
        scores = {name: round(mean_f1(method, corpus, seeds), 4) for name, method in methods.items()}
        results[corpus] = {"seeds": len(seeds), **scores}
    return results
