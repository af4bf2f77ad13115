import base64
import functools
import math
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest
from msgspec.structs import replace

from benchmarks.rig import Rig
from hushfilter.learning import synthetic
from hushfilter.learning.policy import Rule
from hushfilter.privacy.keys import Keyring
from hushfilter.privacy.wire import Channel
from hushfilter.schemas.model import decode_model, encode_model
from hushfilter.schemas.profile import Column, Table
from hushfilter.schemas.topics import MAX_RECORD_BYTES, Topic
from hushfilter.schemas.traffic import Message

CODE = "Use code 7731 to confirm your mobile number. Reply STOP to opt out."
CHAT = "see you at home later lunch ok love bus late film tea"
SPAM = "URGENT claim your free prize now, reply WIN or STOP to opt out, confirm your mobile number"


def trained(ham=400, **policy):
    """A carrier that has never seen a code message, and so takes one for spam."""
    rig, rng = Rig(policy={"false_block_budget": 0.01, **policy}), random.Random(0)
    chat = [" ".join(rng.sample(CHAT.split(), 5)) for _ in range(ham)]
    rig.round([[(text, False) for text in chat] + [(SPAM, True)] * 50])
    return rig, rig.carriers[0]


def answers(rig, records):
    rig.carriers[0].write(Topic.MESSAGES, records)
    rig.round()
    return rig.carriers[0].read(Topic.VERDICTS)


def test_a_verdict_has_exactly_the_documented_fields():
    rig, carrier = trained()
    spam, ham = answers(rig, [{"id": "a", "text": SPAM, "time": 5, "extra": 1}, {"id": 2, "text": "see you later"}])
    assert spam == {
        "id": "a",
        "spam": True,
        "score": spam["score"],
        "action": "block",
        "model": carrier.filter.judge.name,
    }
    assert (ham["id"], ham["spam"], ham["action"]) == (2, False, "allow")


def test_with_too_little_ham_nothing_is_blocked():
    _, carrier = trained(ham=100)
    assert carrier.verdicts([SPAM])[0].action == "review"
    assert carrier.filter.approval.report.more_ham_needed == 299 - 100


def test_with_only_ham_the_filter_allows_and_says_that_it_is_not_ready():
    rig = Rig()
    rig.round([[("see you", False)]] * 3)
    expected = {"id": 1, "spam": False, "score": 0, "action": "allow", "model": None, "rule": "not_ready"}
    assert answers(rig, [{"id": 1, "text": SPAM}]) == [expected]


def test_the_configured_prior_is_the_probability_of_an_empty_text():
    rig = Rig(learning={"spam_prior": 0.02})
    rig.round([[("see you", False), ("win cash", True)]] * 3)
    single, (batched, _) = answers(rig, [{"id": 1, "text": ""}, [{"id": 1, "text": ""}, {"id": 2, "text": "win"}]])
    assert single == batched
    assert 1 / (1 + math.exp(-single["score"])) == pytest.approx(0.02, abs=1e-4)


def test_scoring_changes_neither_score_nor_model():
    _, carrier = trained()
    assert len({(each.score, each.model) for _ in range(100) for each in carrier.verdicts(["zyzzyva"])}) == 1


@pytest.mark.parametrize(
    ("source", "sender", "action"),
    [
        ("bank-bind", "Bank", "allow"),
        ("grey-route", "Bank", "block"),
        (None, "Bank", "block"),
        ("bank-bind", "X", "block"),
    ],
)
def test_trust_needs_source_and_sender_together_and_wording_earns_none(source, sender, action):
    _, carrier = trained(trusted=[{"source": "bank-bind", "sender": "Bank"}])
    (verdict,) = carrier.filter.verdicts([Message(1, CODE, sender, source, explain=True)])
    assert (verdict.spam, verdict.action) == (True, action)
    assert verdict.rule == ("trusted" if action == "allow" else "above_threshold")


def test_a_carrier_s_own_ham_lets_codes_and_notices_through():
    rig, rng = Rig(policy={"false_block_budget": 0.001}), random.Random(0)
    rig.round([[(sms.text, sms.spam) for sms in synthetic.traffic(rng, 5000, synthetic.CAMPAIGNS)]])
    verdicts = rig.carriers[0].verdicts([synthetic.wanted(rng).text for _ in range(5000)])
    assert rig.carriers[0].filter.judge.block_above is not None
    assert sum(verdict.action == "block" for verdict in verdicts) <= 5


def test_shadow_mode_allows_everything_and_says_what_it_would_do():
    rig, _ = trained(shadow=True)
    verdicts = answers(rig, [{"id": 1, "text": SPAM}, {"id": 2, "text": "see you"}])
    assert [(each["action"], each["shadow"]) for each in verdicts] == [("allow", "block"), ("allow", "allow")]


def test_the_cap_turns_blocks_into_reviews_and_recovers():
    _, carrier = trained(max_block_share=0.1)
    actions = [verdict.action for _ in range(100) for verdict in carrier.verdicts([SPAM] * 100)]
    assert set(actions) == {"block", "review"}
    assert actions.count("block") == pytest.approx(1000 + 0.1 * len(actions), abs=10)
    carrier.verdicts(["see you"] * 1000)
    assert {verdict.action for verdict in carrier.verdicts([SPAM] * 100)} == {"block"}


def test_an_explanation_names_the_tokens_and_the_rule():
    rig, _ = trained()
    (verdict,) = answers(rig, [{"id": 1, "text": "free prize at lunch", "explain": True}])
    weights = dict(verdict["tokens"])
    assert weights["prize"] > 0 > weights["lunch"]
    assert verdict["rule"].upper() in Rule.__members__


def test_the_switch_outlasts_a_restart_and_a_replay_cannot_undo_it():
    rig, carrier = trained()

    def action_after(record):
        carrier.write(Topic.SWITCH, [record])
        rig.round()
        carrier.restart()
        return carrier.verdicts([SPAM])[0].action

    assert action_after(b"off") == "block"
    assert action_after({"issued_ms": 2, "on": False}) == "allow"
    assert action_after({"issued_ms": 1, "on": True}) == "allow"
    assert action_after({"issued_ms": 3, "on": True}) == "block"


def test_a_model_that_the_carrier_did_not_sign_is_refused():
    rig, carrier = trained()
    approval = carrier.filter.approval
    forged = replace(approval, issued_ms=approval.issued_ms + 1)
    stranger = Keyring.generate("carrier-1").identities[0]
    carrier.write(Topic.APPROVED, [Channel("rig", rig.spec.digest, ()).write(stranger, forged)])
    rig.round()
    assert carrier.filter.approval == approval


def test_a_model_of_another_feature_specification_is_refused_and_the_old_one_stays(caplog):
    rig, carrier = trained()
    approval, name = carrier.filter.approval, carrier.filter.judge.name
    model = decode_model(approval.model)
    other = encode_model(type(model)(replace(model.about, features="other"), model.counts))
    newer = replace(approval, issued_ms=approval.issued_ms + 1, model=other)
    carrier.write(Topic.APPROVED, [Channel("rig", rig.spec.digest, ()).write(carrier.keyring.identities[0], newer)])
    rig.round()
    assert carrier.verdicts([SPAM])[0].model == name
    assert "another feature specification" in caplog.text


def test_an_error_in_scoring_lets_messages_through_and_logs_no_text(monkeypatch, caplog):
    rig, carrier = trained()

    def fail(texts):
        raise RuntimeError(texts[0])

    monkeypatch.setattr(carrier.filter.judge._classifier, "assess", fail)
    (verdict,) = answers(rig, [{"id": 1, "text": SPAM}])
    assert (verdict["action"], verdict["rule"], carrier.filter.judge.applied[Rule.ERROR]) == ("allow", "error", 1)
    assert "prize" not in caplog.text


def on_a_small_stack(test):
    """How deep JSON may be depends on the stack, whose size differs between machines."""

    @functools.wraps(test)
    def run(**arguments):
        usual = threading.stack_size(4 << 20)
        try:
            with ThreadPoolExecutor(1) as thread:
                thread.submit(test, **arguments).result()
        finally:
            threading.stack_size(usual)

    return run


@pytest.mark.parametrize("topic", [Topic.MESSAGES, Topic.LABELS])
@pytest.mark.parametrize(
    ("record", "reason"),
    [
        (b'{"id": 1, "text": "caf\xe9", "label": "ham"}', "UTF-8"),
        (b'{"id": 1, "text": "secret', "truncated"),
        (b'{"id": 1, "label": "ham"}', "`text`"),
        (b'{"id": 1, "label": "ham", "text": "%s"}' % (b"x" * 40_001), "40000"),
        (b'{"id": 1, "label": "ham", "text": "x", "more": %s}' % (b"[" * 400_000), "nested too deeply"),
        (b"", "truncated"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@on_a_small_stack
def test_a_bad_record_becomes_a_dead_letter_and_the_stream_goes_on(topic, record, reason, caplog):
    rig = Rig()
    carrier = rig.carriers[0]
    carrier.write(topic, [record, {"id": "next", "text": "hello", "label": "ham"}])
    rig.round()
    (letter,) = carrier.read(Topic.DEAD_LETTERS)
    assert reason in letter["reason"]
    assert (letter["offset"], base64.b64decode(letter["payload"])) == (0, record)
    assert "secret" not in caplog.text
    if topic is Topic.MESSAGES:
        assert "next" in [verdict["id"] for verdict in carrier.read(Topic.VERDICTS)]
    else:
        assert carrier.party.learner.book.own[:, -1].sum() == 1


def test_one_bad_item_does_not_cost_an_array_the_others_and_gets_a_verdict_itself():
    rig, carrier = trained()
    good, bad = answers(rig, [[{"id": 1, "text": SPAM}, {"id": 2, "text": 5}, {"id": 3, "text": "ok"}]])
    assert [each["id"] for each in good] == [1, 3]
    assert (bad["id"], bad["action"], bad["rule"]) == (2, "allow", "unreadable")
    assert carrier.read(Topic.DEAD_LETTERS)[0]["items"] == [1]


def test_verdicts_too_large_for_one_record_are_split():
    rig, _ = trained()
    arrays = answers(rig, [[{"id": id_, "text": ""} for id_ in range(30_000)]])
    assert [each["id"] for array in arrays for each in array] == list(range(30_000))
    assert max(len(msgspec.json.encode(array)) for array in arrays) <= MAX_RECORD_BYTES


def test_a_table_runs_through_the_same_agents():
    sizes = Column("size", bins=(10.0, 20.0))
    rig = Rig(profile=Table(label="kind", columns=(sizes, Column("kind", values=("ant", "bee", "cow")))))
    for carrier, (kind, size) in zip(rig.carriers, [("ant", 1), ("bee", 15), ("cow", 900)], strict=True):
        carrier.write(Topic.LABELS, [{"id": id_, "label": kind, "values": {"size": size}} for id_ in range(5)])
    rig.carriers[0].write(
        Topic.LABELS, [{"id": 9, "label": "ant", "values": {"size": "tiny"}}, {"id": 9, "label": "x"}]
    )
    rig.round()
    cases = [{"id": size, "values": {"size": size}} for size in (2, 12, 50, "odd")]
    found = [(each["label"], each["probability"]) for each in answers(rig, cases)]
    assert found == [("ant", 0.75), ("bee", 0.75), ("cow", 0.75), ("ant", 0.3333)]
    reasons = [letter["reason"] for letter in rig.carriers[0].read(Topic.DEAD_LETTERS)]
    assert "'size'" in reasons[0]
    assert "no class" in reasons[1]
