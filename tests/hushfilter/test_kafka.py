"""Separate processes on real Apache Kafka, with kcat as the carrier's other systems."""

import json
import os
import random
import re
import secrets
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from urllib.request import urlopen

import numpy as np
import pytest

from hushfilter.commands.status import look_at_federation
from hushfilter.learning import synthetic
from hushfilter.learning.counts import count
from hushfilter.learning.features import WORDS
from hushfilter.privacy.degree import withheld
from hushfilter.privacy.wire import Channel
from hushfilter.schemas.rounds import Chunk
from hushfilter.schemas.topics import Topic
from hushfilter.streams.clusters import open_admin
from hushfilter.streams.home import Home
from tests.broker import Broker, free_port
from tests.needs import corpus, program
from tests.processes import eventually, report, run

CARRIERS = ("carrier-1", "carrier-2", "carrier-3")
on_shared_broker = pytest.mark.xdist_group("kafka")


class Trial:
    def __init__(self, folder, shared, own=None):
        self.folder, self.shared, self.own = folder / "trial", shared, own or shared
        self.prefix = f"test-{secrets.token_hex(4)}."
        clusters = ["--kafka", shared.address, "--own-kafka", self.own.address, "--prefix", self.prefix]
        run("init", self.folder, *clusters, "--exact", "--round-seconds", 1, "--min-messages", 1)
        self.labels = []

    def kcat(self, topic, *arguments, **options):
        broker = self.own if topic.startswith("carrier") else self.shared
        command = [program("kcat"), "-q", "-b", broker.address, "-t", self.prefix + topic, *arguments]
        return subprocess.run(command, capture_output=True, check=True, timeout=200, **options).stdout

    def write(self, topic, records):
        lines = [record if isinstance(record, bytes) else json.dumps(record).encode() for record in records]

        def delivered():
            """kcat gives up when the broker dies. Sending again may repeat records, as a real producer would"""
            with suppress(subprocess.CalledProcessError):
                self.kcat(topic, "-P", "-X", "sticky.partitioning.linger.ms=0", input=b"\n".join(lines) + b"\n")
                return True

        eventually(delivered)

    def read(self, topic):
        return [json.loads(line) for line in self.kcat(topic, "-C", "-e").splitlines()]

    def raw(self, topic):
        data, values = self.kcat(topic, "-C", "-e", "-f", "%R%s"), []
        while data:
            size = int.from_bytes(data[:4], "big")
            values.append(data[4 : 4 + size])
            data = data[4 + size :]
        return values

    def label(self, carrier, sample, *, at_once=True):
        """In one record, so that no round takes only a part, or else in a record each."""
        labels = [
            {"id": f"id-{secrets.token_hex(8)}", "text": sms.text, "label": "spam" if sms.spam else "ham"}
            for sms in sample
        ]
        records = [{**label, "sender": "+15550001111"} for label in labels]
        self.write(f"{carrier}.labels", [records] if at_once else records)
        self.labels += labels
        return labels

    def verdicts(self, texts):
        ids = [secrets.token_hex(8) for _ in texts]
        self.write("carrier-1.messages", [{"id": id_, "text": text} for id_, text in zip(ids, texts, strict=True)])

        def answered():
            """Every message has a verdict"""
            found = {verdict["id"]: verdict for verdict in self.read("carrier-1.verdicts")}
            return [found[id_] for id_ in ids] if found.keys() >= set(ids) else None

        return eventually(answered)

    def pooled(self):
        model = look_at_federation(Home(self.folder / "aggregator")).model
        return np.zeros(WORDS.shape) if model is None else model.counts


def shared_counts(labels):
    secret = withheld([label["text"] for label in labels])
    shared = [label for label, kept in zip(labels, secret, strict=True) if not kept]
    features = WORDS.extract([label["text"] for label in shared])
    return count(WORDS, features, [label["label"] == "spam" for label in shared])


def members_of_group(trial):
    home = Home(trial.folder / "carrier-1")
    with open_admin(home.settings.own, home.folder) as admin:
        group = admin.client.describe_groups([home.settings.own.group])[home.settings.own.group]
    return len(group["members"]) if group["group_state"] == "Stable" else 0


@on_shared_broker
def test_the_demo_runs_ten_carriers_on_kafka(broker):
    result = report("demo", corpus("SMSSpamCollection"), "--exact", "--kafka", broker.address)
    assert (result["rounds"], result["verdicts"], result["equals_central_training"]) == (3, result["messages"], True)
    assert result["f1"] > 0.95


@on_shared_broker
def test_a_federation_on_two_clusters_from_labels_to_verdicts(broker, agents, tmp_path):
    rng, (new, *running) = random.Random(0), synthetic.CAMPAIGNS
    with Broker(tmp_path / "own") as own:
        trial = Trial(tmp_path, broker, own)
        agents.start("aggregator", trial.folder / "aggregator", "--port", 0)
        for name in CARRIERS:
            agents.start("party", trial.folder / name, "--port", 0)
        first = agents.start("filter", trial.folder / "carrier-1", "--port", 0)
        agents.wait()
        (unscored,) = trial.verdicts(["hello"])
        assert (unscored["action"], unscored["model"]) == ("allow", None)

        hands = [trial.label(name, synthetic.traffic(rng, 400, running[-3:])) for name in CARRIERS]
        eventually(lambda: "model 1-" in first.output)
        scams = [synthetic.scam(rng, new).text for _ in range(50)]
        before = trial.verdicts(scams)
        trial.label("carrier-2", [synthetic.scam(rng, new) for _ in range(120)])
        for name in CARRIERS[::2]:
            trial.label(name, synthetic.traffic(rng, 200, running[-3:]))
        eventually(lambda: "model 2-" in first.output)
        after = trial.verdicts(scams)
        assert sum(each["spam"] for each in before) < 25 < 45 < sum(each["spam"] for each in after)
        assert np.array_equal(trial.pooled(), shared_counts(trial.labels))

        trial.write("carrier-1.messages", [b'{"id": 1, "text": "caf\xe9"}', b"{", {"id": 2, "text": "x" * 50_000}])
        eventually(lambda: len(trial.read("carrier-1.dead-letters")) == 3)

        port = free_port()
        second = agents.start("filter", trial.folder / "carrier-1", "--port", port)
        eventually(lambda: second.running and members_of_group(trial) == 2)
        assert len(trial.verdicts(["see you at six"] * 600)) == 600
        assert 0 < verdicts_counted(port) < 600

        status = report("status", trial.folder / "carrier-1")
        assert (status["pooled_model"]["rounds"], status["filters"]["dead_letters"]) == (2, 3)
        assert [agent.stop() for agent in agents.all] == [0] * 6
        assert report("status", trial.folder / "carrier-1")["filters"]["lag"] == 0

    with open_admin(Home(trial.folder / "aggregator").settings.shared, trial.folder) as admin:
        names = {name.removeprefix(trial.prefix) for name in admin.client.list_topics() if trial.prefix in name}
    assert names == {"rounds", "deltas", "models"}
    shared = {topic: trial.raw(topic.value.suffix) for topic in Topic.on(shared=True)}
    everything = b"".join(value for values in shared.values() for value in values)
    everything += "".join(agent.output for agent in agents.all).encode()
    for label in trial.labels[::5]:
        assert label["id"].encode() not in everything
        assert len(label["text"]) < 12 or label["text"][:12].encode() not in everything
    assert b"5550001111" not in everything
    channel = Channel(status["federation"], WORDS.digest, ())
    chunks = [channel.read(value).body for value in shared[Topic.DELTAS]]
    assert all(isinstance(chunk, Chunk) for chunk in chunks)
    assert max(map(len, shared[Topic.ROUNDS])) < 1000, "only deltas and models are large enough to hold counts"
    vectors = [np.frombuffer(chunk.words, "<u4") for chunk in chunks if chunk.index == 0]
    assert len(vectors) >= 6
    for vector in vectors:
        assert abs(np.unpackbits(vector.view(np.uint8)).mean() - 0.5) < 0.002
        assert all((vector == shared_counts(hand).ravel()[: len(vector)]).sum() < 3 for hand in hands)


def verdicts_counted(port):
    with urlopen(f"http://127.0.0.1:{port}/metrics") as page:
        lines = page.read().decode().splitlines()
    return sum(float(line.split()[-1]) for line in lines if line.startswith("hushfilter_verdicts_total"))


@on_shared_broker
def test_an_agent_says_when_its_topics_do_not_exist(broker, tmp_path):
    trial = Trial(tmp_path, broker)
    done = run("party", trial.folder / "carrier-1", check=False, env={**os.environ, "HUSHFILTER_OWN__PREFIX": "typo."})
    assert done.returncode == 1
    assert "there is no topic typo." in done.stderr


@pytest.mark.timeout(600)
def test_fifty_kills_a_rebalance_and_a_broker_restart_lose_and_double_nothing(agents, tmp_path):
    rng = random.Random(0)
    with Broker(tmp_path / "kafka") as broker:
        trial = Trial(tmp_path, broker)
        federation = trial.folder / "federation.toml"
        federation.write_text(federation.read_text().replace("mask_seconds = 30.0", "mask_seconds = 2.0"))
        agents.start("aggregator", trial.folder / "aggregator", "--port", 0)
        for role, name in [*(("party", name) for name in CARRIERS), ("filter", "carrier-1")]:
            agents.start(role, trial.folder / name, "--port", 0)
        agents.wait()
        sent, calm = set(), threading.Event()

        def load():
            traffic = random.Random(1)
            while not calm.wait(0.2):
                for name in CARRIERS:
                    trial.label(name, synthetic.traffic(traffic, 30, synthetic.CAMPAIGNS), at_once=False)
                ids = range(len(sent), len(sent) + 300)
                trial.write("carrier-1.messages", [{"id": id_, "text": "see you at six"} for id_ in ids])
                sent.update(ids)

        def rounds_pooled():
            return look_at_federation(Home(trial.folder / "aggregator")).history.totals.get("pooled", 0)

        def let_a_round_through():
            """A round needs all three carriers, so without a lull only luck lets one through between two kills."""
            before = rounds_pooled()
            eventually(lambda: all(map(alive_and_running, agents.all)) and rounds_pooled() > before)

        with ThreadPoolExecutor() as threads:
            loading = threads.submit(load)
            try:
                for kill in range(50):
                    if kill == 10:
                        agents.start("filter", trial.folder / "carrier-1", "--port", 0)
                    if kill in (20, 40):
                        let_a_round_through()
                    if kill == 30:
                        broker.kill()
                        broker.start()
                    victim = agents.all[kill * 5 % 6 % len(agents.all)]
                    eventually(lambda victim=victim: alive_and_running(victim))
                    time.sleep(rng.uniform(0, 1.5))
                    victim.kill()
                    victim.start()
            finally:
                calm.set()
            loading.result()
        eventually(lambda: all(alive_and_running(agent) for agent in agents.all))

        def all_pooled():
            """The pool holds every label once"""
            if np.array_equal(trial.pooled(), shared_counts(trial.labels)):
                return True
            # A straggler needs company for its last round.
            for name in CARRIERS:
                trial.label(name, [synthetic.wanted(rng)._replace(text="see you")])
            time.sleep(3)
            return False

        eventually(all_pooled, 180)
        eventually(lambda: {verdict["id"] for verdict in trial.read("carrier-1.verdicts")} == sent)
        print(f"{len(trial.labels)} labels, {len(sent)} messages, {rounds_pooled()} rounds")


def alive_and_running(agent):
    """One that started while the broker was down has said so and exited, and is started again as by a supervisor."""
    if agent.process.poll() is not None and re.search("cannot reach Kafka|is not ready", agent.output.splitlines()[-1]):
        agent.start()
    return agent.running
