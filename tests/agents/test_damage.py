"""Damaged state, deleted records and hostile bytes: each is a clear error or is passed over, never a wrong model."""

import contextlib
import random
import shutil
import tracemalloc
import zlib
from hashlib import sha256

import msgspec
import numpy as np
import pytest

from benchmarks.rig import Rig
from hushfilter.learning.classifier import Classifier
from hushfilter.privacy.keys import digest
from hushfilter.schemas.errors import HushfilterError, RejectedError
from hushfilter.schemas.model import About, ModelBody, decode_model, encode_model
from hushfilter.schemas.profile import Dictionary
from hushfilter.schemas.topics import Topic
from hushfilter.streams.store import Store

PROFILE = Dictionary(("win", "cash", "see", "you", "lunch"))
HAND = [("win cash", True), ("see you", False)]
ODD_VALUES = [
    None,
    True,
    -1,
    0,
    2**53,
    2**64 - 1,
    1e308,
    float("nan"),
    "",
    "x" * 50,
    b"",
    bytes(32),
    [],
    {},
    [[]] * 200,
]


def small_rig(carriers=3, rounds=2):
    rig = Rig(carriers, profile=PROFILE)
    for _ in range(rounds):
        rig.round([HAND] * 3)
    return rig


def pooled_messages(rig):
    return rig.aggregator.pool.model.counts[:, -1].sum()


def values_of(log, topic):
    query = "SELECT value FROM records WHERE topic = ?"
    return [value for (value,) in log._database.all(query, log.name(topic))]


def scrambled(rng, data):
    data, place = bytearray(data), rng.randrange(len(data))
    data[place : place + rng.choice((0, 1, 1, 4, len(data)))] = rng.choice(
        [rng.randbytes(1), b"", b"\xdd\xff\xff\xff\xff", b"\xc6\xff\xff\xff\xff", b"\x91" * 5000, b"[" * 5000, b"\xff"]
    )
    return bytes(data)


def reshaped(rng, tree):
    """Well-formed, with one odd value somewhere inside."""
    if not isinstance(tree, dict | list) or not tree or rng.random() < 0.1:
        return rng.choice(ODD_VALUES)
    key = rng.choice(list(tree) if isinstance(tree, dict) else range(len(tree)))
    tree[key] = reshaped(rng, tree[key])
    return tree


def mutated(rng, packed):
    if rng.random() < 0.5:
        return scrambled(rng, packed)
    return msgspec.msgpack.encode(reshaped(rng, msgspec.msgpack.decode(packed)))


@contextlib.contextmanager
def memory_below(megabytes):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < megabytes << 20
    finally:
        tracemalloc.stop()


def test_fuzzed_records_of_outsiders_on_every_topic_change_nothing():
    rig, rng = small_rig(), random.Random(0)
    carrier = rig.carriers[0]
    carrier.write(Topic.MESSAGES, [{"id": 1, "text": "win"}, [{"id": 2, "text": "you", "explain": True}]])
    with memory_below(60):
        for log, topics in ((rig.shared, Topic.on(shared=True)), (carrier.log, [Topic.APPROVED, Topic.MESSAGES])):
            for topic in topics:
                genuine = values_of(log, topic)
                log.write(topic, [scrambled(rng, rng.choice(genuine)) for _ in range(400)])
        rig.round([HAND] * 3)
    assert pooled_messages(rig) == 18
    assert carrier.verdicts(["win cash"])[0].spam


def test_fuzzed_labels_stop_no_party():
    rig, rng = small_rig(), random.Random(0)
    label = {"id": "a", "label": "spam", "text": "win", "time": "2027-01-01T00:00:00Z"}
    rig.carriers[0].write(Topic.LABELS, [scrambled(rng, msgspec.json.encode([label])) for _ in range(1000)])
    rig.carriers[0].write(Topic.LABELS, [reshaped(rng, dict(label)) for _ in range(500)])
    rig.carriers[0].write(Topic.LABELS, [{**label, "time": time} for time in ("0001-01-01T00:00:00+23:00", -1e308)])
    rig.round([HAND] * 3)
    assert rig.aggregator.pool.model.about.rounds == 3


@pytest.mark.parametrize("seed", range(4))
def test_fuzzed_records_that_a_member_signs_crash_no_agent(seed):
    """Each goes ahead of the genuine record, when it could still count."""
    rig, rng = small_rig(4), random.Random(seed)
    rogue, write = rig.carriers[3].keyring.identities[0], rig.shared.write

    def write_with_forgeries(topic, values):
        if b"carrier-4" in values[0][:200] and topic is not Topic.MODELS:
            payloads = [mutated(rng, values[0][65:]) for _ in range(rng.choice((0, 2, 30)))]
            write(topic, [b"\x01" + rogue.sign(digest(b"record", each)) + each for each in payloads])
        write(topic, values)

    rig.carriers[3].restart(accept_loss=True)
    rig.shared.write = write_with_forgeries
    for _ in range(10):
        rig.round([HAND] * 4)
    before = rig.aggregator.pool.model.about.rounds
    for _ in range(2):
        rig.round([HAND] * 3)
    assert rig.aggregator.pool.model.about.rounds > before
    win, cash, see, you, lunch, messages = rig.aggregator.pool.model.counts.T
    assert np.array_equal(win + see, messages)
    assert np.array_equal(cash + you + lunch, messages)


def model_file(body):
    return b"hushfilter-model 1\n" + sha256(body).digest() + body


def test_a_fuzzed_model_file_is_refused_or_scores():
    rng, genuine = random.Random(0), small_rig().carriers[0].filter.approval.model
    refused = 0
    with memory_below(40):
        for _ in range(2000):
            try:
                data = scrambled(rng, genuine) if rng.random() < 0.1 else model_file(mutated(rng, genuine[51:]))
                assert not np.isnan(Classifier(decode_model(data)).score(["win you"])).any()
            except RejectedError:
                refused += 1
    assert 1000 < refused < 2000


@pytest.mark.parametrize("columns", [2, 1 << 40])
def test_a_model_that_inflates_without_bound_is_refused(columns):
    bomb = model_file(msgspec.msgpack.encode(ModelBody(About(""), 2, columns, zlib.compress(bytes(64 << 20), 1))))
    with memory_below(5), pytest.raises(RejectedError, match="malformed"):
        decode_model(bomb)


def test_a_full_disk_is_a_clear_error_and_loses_nothing():
    rig = small_rig()
    carrier = rig.carriers[0]
    carrier.store.all("VACUUM")
    carrier.store.all(f"PRAGMA max_page_count = {carrier.store.one('PRAGMA page_count')}")
    with pytest.raises(HushfilterError, match="disk is full"):
        rig.round([HAND * 1000] * 3)
    carrier.store.all("PRAGMA max_page_count = 1000000")
    carrier.restart()
    rig.round()
    assert pooled_messages(rig) == 12 + 6000


def test_a_changed_byte_in_a_state_file_is_a_clear_error_or_harmless(tmp_path):
    rig, rng = small_rig(), random.Random(0)
    carrier, pristine = rig.carriers[0], tmp_path / "pristine"
    rig.round([HAND])
    carrier.store.all("VACUUM INTO ?", str(pristine))

    def state():
        party = carrier.party
        counts = party.learner.book.own, party.approver.others.counts, party.journal.between(4, 6)
        return party.bookmark(), party.journal.waiting(4), [each.tolist() for each in counts]

    expected, data, errors = state(), pristine.read_bytes(), 0
    for trial, place in enumerate(rng.sample([place for place, byte in enumerate(data) if byte], 150)):
        path = shutil.copy(pristine, tmp_path / str(trial))
        path.write_bytes(data[:place] + bytes([data[place] ^ 1 << rng.randrange(8)]) + data[place + 1 :])
        try:
            carrier.store = Store(path)
            carrier.restart()
            assert state() == expected, place
        except HushfilterError as error:
            errors += str(path) in str(error)
    assert errors > 40


def test_another_member_s_state_is_refused():
    rig = small_rig()
    rig.carriers[0].store = rig.carriers[1].store
    with pytest.raises(HushfilterError, match="holds the state of carrier-2"):
        rig.carriers[0].restart()


def test_labels_that_retention_deleted_are_an_error_until_the_loss_is_accepted():
    rig = small_rig()
    carrier = rig.carriers[0]
    carrier.label(HAND * 2)
    carrier.log.delete_before(Topic.LABELS, 6)
    with pytest.raises(HushfilterError, match="retention deleted labels 4 to 5"):
        carrier.restart()
    carrier.restart(accept_loss=True)
    rig.round([[], HAND, HAND])
    assert pooled_messages(rig) == 18


def test_a_labels_topic_that_was_replaced_is_an_error_until_the_loss_is_accepted():
    rig = small_rig()
    carrier = rig.carriers[0]
    carrier.log.delete([Topic.LABELS])
    carrier.log.create([Topic.LABELS])
    with pytest.raises(HushfilterError, match="recreated or truncated"):
        rig.round()
    carrier.store = Store(None)
    with pytest.raises(HushfilterError, match="shared labels up to offset 4"):
        carrier.restart()
    carrier.restart(accept_loss=True)
    rig.round([HAND] * 3)
    assert pooled_messages(rig) == 18
    assert decode_model(carrier.filter.approval.model).counts[:, -1].sum() == 18


def test_a_checkpoint_lets_an_absent_member_and_an_empty_aggregator_start_without_the_log():
    rig = small_rig(4, rounds=1)
    absent = rig.carriers.pop()
    for _ in range(3):
        rig.round([HAND] * 3)
    for topic in (Topic.ROUNDS, Topic.DELTAS):
        rig.shared.delete_before(topic, rig.shared.written(topic))
    rig.store = Store(None)
    rig.restart_aggregator()
    absent.restart()
    rig.carriers.append(absent)
    rig.round([HAND] * 4)
    assert pooled_messages(rig) == 4 * 6 + 8
    assert encode_model(absent.party.approver.others.pooled) == encode_model(rig.aggregator.pool.model)
    assert rig.store.one("SELECT count(*) FROM chunks") <= 4


def test_a_gap_that_no_checkpoint_bridges_is_an_error():
    rig = small_rig()
    for topic in (Topic.ROUNDS, Topic.MODELS):
        rig.shared.delete_before(topic, rig.shared.written(topic))
    rig.store = Store(None)
    with pytest.raises(HushfilterError, match="no checkpoint bridges the gap"):
        rig.restart_aggregator()
