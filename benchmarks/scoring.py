"""Messages scored in a CPU-second, in batches, beside scikit-learn's HashingVectorizer and MultinomialNB."""

import time
from collections.abc import Callable
from functools import partial

from benchmarks.accuracy import fit
from benchmarks.corpora import Corpus, split
from hushfilter.learning.evaluation import quality

BATCH = 10_000


def rates(tasks: dict[str, Callable[[], object]], messages: int, repeats: int) -> dict[str, int]:
    """The tasks take turns, so that a busy machine slows them alike. Each runs twice a turn, and its best counts."""
    best = dict.fromkeys(tasks, float("inf"))
    for _ in range(repeats):
        for name, task in [each for each in tasks.items() for _ in range(2)]:
            start = time.process_time()
            task()
            best[name] = min(best[name], time.process_time() - start)
    return {name: round(messages / seconds) for name, seconds in best.items()}


def peer(train: Corpus, analyzer: str) -> Callable[[list[str]], object]:
    from sklearn.feature_extraction.text import HashingVectorizer
    from sklearn.naive_bayes import MultinomialNB

    vectorizer = HashingVectorizer(analyzer=analyzer, n_features=1 << 16, alternate_sign=False, norm=None)
    model = MultinomialNB(alpha=0.2).fit(vectorizer.transform(train.texts), train.spam)
    return lambda texts: model.predict(vectorizer.transform(texts))


def measure(corpus: str, analyzers: list[str], repeats: int) -> dict[str, object]:
    train, test = split(corpus, 0)
    classifier, peers = fit(train), {f"scikit-learn, {name}s": peer(train, name) for name in analyzers}
    # Few repeats of a text, or the processor would learn its branches.
    texts = ((test.texts + train.texts) * 2)[:BATCH]
    methods = {"score": classifier.score, "assess": classifier.assess, **peers}
    speeds = rates({name: partial(method, texts) for name, method in methods.items()}, len(texts), repeats)
    calls = {"hushfilter": classifier.score(test.texts) > 0} | {name: call(test.texts) for name, call in peers.items()}
    f1 = {name: round(quality(test.spam, called).f1, 3) for name, called in calls.items()}
    ratios = {name: {own: round(speeds[own] / speeds[name], 1) for own in ("score", "assess")} for name in peers}
    fastest = max(speeds[name] for name in peers)
    return {"ratio": round(speeds["score"] / fastest, 1), "ratios": ratios, "messages_a_second": speeds, "f1": f1}


def run(quick: bool) -> dict[str, object]:
    """`ratio` is the lower of the two languages' for `score`, each against its fastest peer."""
    repeats = 10 if quick else 50
    # By words, scikit-learn takes a whole Chinese clause for one token: faster, but a poor filter.
    english, chinese = measure("uci", ["word"], repeats), measure("chinese", ["word", "char"], repeats)
    return {"ratio": min(english["ratio"], chinese["ratio"]), "english": english, "chinese": chinese}
