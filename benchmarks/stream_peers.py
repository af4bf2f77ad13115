"""What a carrier could assemble from other libraries. Each runs in a process of its own, until it is killed.

Every peer gets batches, the fastest JSON library and a cheap vectoriser, and delivers before it commits, as we do.
"""

import gc
import sys
import tempfile
from collections.abc import Callable, Sequence
from typing import Any

import msgspec

BATCH = 10_000
PRODUCER = {"linger.ms": 20, "batch.size": 1_000_000, "acks": "all", "queue.buffering.max.messages": 1_000_000}
CONSUMER = {"auto.offset.reset": "earliest", "fetch.queue.backoff.ms": 5, "queued.min.messages": 200_000}


class Message(msgspec.Struct, gc=False):
    id: str
    text: str
    label: str = ""


class Verdict(msgspec.Struct, gc=False):
    id: str
    spam: bool
    score: float
    action: str
    model: str


decode, encode = msgspec.json.Decoder(Message | list[Message]).decode, msgspec.json.Encoder().encode


def learner() -> tuple[Any, Any]:
    from sklearn.feature_extraction.text import HashingVectorizer
    from sklearn.naive_bayes import MultinomialNB

    return HashingVectorizer(n_features=1 << 16, alternate_sign=False, norm=None, binary=True), MultinomialNB(alpha=0.2)


def judge() -> Callable[[Sequence[bytes]], list[bytes]]:
    from benchmarks import corpora

    (vectoriser, model), corpus = learner(), corpora.load("uci")
    model.fit(vectoriser.transform(corpus.texts), corpus.spam)
    gc.freeze()
    gc.set_threshold(100_000)

    def answer(values: Sequence[bytes]) -> list[bytes]:
        records = list(map(decode, values))
        arrays = isinstance(records[0], list)
        messages = [message for record in records for message in record] if arrays else records
        joint = model.predict_joint_log_proba(vectoriser.transform([message.text for message in messages]))
        verdicts = [
            Verdict(message.id, score > 0, score, "review" if score > 0 else "allow", "peer")
            for message, score in zip(messages, (joint[:, 1] - joint[:, 0]).round(3).tolist(), strict=True)
        ]
        size = len(records[0]) if arrays else 0
        return list(
            map(encode, [verdicts[at : at + size] for at in range(0, len(verdicts), size)] if size else verdicts)
        )

    return answer


def consumer_of(address: str, topic: str, group: str) -> Any:
    from confluent_kafka import Consumer

    consumer = Consumer({"bootstrap.servers": address, "group.id": group, "enable.auto.commit": False, **CONSUMER})
    consumer.subscribe([topic])
    return consumer


def confluent(address: str, source: str, target: str, per_record: str) -> None:
    from confluent_kafka import Producer

    answer, producer = judge(), Producer({"bootstrap.servers": address, **PRODUCER})
    consumer = consumer_of(address, source, f"{target}.confluent")
    while True:
        if records := consumer.consume(BATCH // int(per_record), 0.1):
            for value in answer([record.value() for record in records]):
                producer.produce(target, value)
            producer.flush()
            consumer.commit()


def quix(address: str, source: str, target: str, per_record: str) -> None:
    from quixstreams import Application
    from quixstreams.sinks import BatchingSink

    answer = judge()
    app = Application(
        address,
        consumer_group=f"{target}.quix",
        auto_offset_reset="earliest",
        commit_every=BATCH // int(per_record),
        consumer_extra_config={"fetch.queue.backoff.ms": 5},
        producer_extra_config=PRODUCER,
        state_dir=tempfile.mkdtemp(),
        loglevel="ERROR",
    )
    producer = app.get_producer()

    class Scoring(BatchingSink):
        def write(self, batch: Any) -> None:
            for value in answer([item.value for item in batch]):
                producer.produce(target, value)
            producer.flush()

    app.dataframe(app.topic(source, value_deserializer="bytes")).sink(Scoring())
    app.run()


def plain_faust(address: str, source: str, target: str, per_record: str) -> None:
    import faust

    answer, options = judge(), {"web_enabled": False, "topic_disable_leader": True, "value_serializer": "raw"}
    app = faust.App(f"{target}.faust", broker=f"kafka://{address}", datadir=tempfile.mkdtemp(), **options)
    verdicts = app.topic(target)

    @app.agent(app.topic(source))
    async def filter_(stream: Any) -> None:
        async for value in stream:
            await verdicts.send(value=answer([value])[0])

    faust.Worker(app, loglevel="error").execute_from_commandline()


def unscored(folder: str) -> None:
    """Our own filter, with every score 0."""
    import numpy as np

    from hushfilter.cli import main
    from hushfilter.learning.classifier import Classifier

    Classifier.assess = lambda _, texts: (np.zeros(len(texts)), np.zeros(len(texts), bool))
    main(["filter", folder, "--port", "0"])


def partial_fit(address: str, source: str, progress: str) -> None:
    (vectoriser, model), consumer, learned = learner(), consumer_of(address, source, f"{source}.peer"), 0
    gc.freeze()
    gc.set_threshold(100_000)
    with open(progress, "ab", buffering=0) as file:
        while True:
            if labels := [decode(record.value()) for record in consumer.consume(BATCH, 0.1)]:
                features = vectoriser.transform([label.text for label in labels])
                model.partial_fit(features, [label.label == "spam" for label in labels], classes=[False, True])
                learned += len(labels)
                file.write(b"%d\n" % learned)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
