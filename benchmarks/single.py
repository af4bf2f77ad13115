"""Messages scored in a CPU-second, one to a call, beside river's Naive Bayes."""

from benchmarks.accuracy import fit
from benchmarks.corpora import split
from benchmarks.scoring import rates


def run(quick: bool) -> dict[str, object]:
    from river.feature_extraction import BagOfWords
    from river.naive_bayes import MultinomialNB

    train, test = split("uci", 0)
    # A river Pipeline of the two steps is slower than calling them in turn.
    classifier, words, model = fit(train), BagOfWords(strip_accents=False), MultinomialNB(alpha=0.2)
    for text, spam in zip(train.texts, train.spam.tolist(), strict=True):
        model.learn_one(words.transform_one(text), spam)
    tasks = {
        "score": lambda: [classifier.score([text]) for text in test.texts],
        "assess": lambda: [classifier.assess([text]) for text in test.texts],
        "river": lambda: [model.predict_proba_one(words.transform_one(text)) for text in test.texts],
    }
    speeds = rates(tasks, len(test.texts), 10 if quick else 50)
    ratio, assess_ratio = (round(speeds[name] / speeds["river"], 1) for name in ("score", "assess"))
    return {"ratio": ratio, "assess_ratio": assess_ratio, "messages_a_second": speeds}
