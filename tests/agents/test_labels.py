import numpy as np
import pytest

from benchmarks.rig import Rig
from hushfilter.agents import labels
from hushfilter.learning.counts import count
from hushfilter.learning.features import WORDS
from hushfilter.schemas.model import HAM, SPAM
from hushfilter.schemas.topics import Topic

DAY = 86_400


def counts_of(*examples):
    return count(WORDS, WORDS.extract([text for text, _ in examples]), [spam for _, spam in examples])


def label(id_, kind, text="win a prize", **more):
    return {"id": id_, "label": kind, "text": text, **more}


def own_counts(records, **settings):
    rig = Rig(**settings)
    rig.carriers[0].write(Topic.LABELS, records)
    rig.round()
    party = rig.carriers[0].party
    assert np.array_equal(party.journal.between(0, party.journal.position), party.learner.book.own)
    return party.learner.book.own


def test_a_correction_undoes_the_earlier_label_and_repeats_count_once():
    own = own_counts([label(7, "spam"), label(7, "ham"), label("7", "ham"), [label(7, "ham")]])
    assert own[:, -1].tolist() == [1, 0]
    assert np.array_equal(own, counts_of(("win a prize", False)))


def test_a_withdrawn_label_leaves_nothing():
    assert not own_counts([label(1, "spam"), {"id": 1, "label": "withdrawn"}, {"id": 2, "label": "withdrawn"}]).any()


@pytest.mark.parametrize("late", [100, "1970-01-01T00:01:40Z"])
def test_a_late_label_does_not_undo_a_newer_one(late):
    records = [label(1, "ham", time=50), label(1, "ham", time=200), label(1, "spam", time=late)]
    assert own_counts(records)[:, -1].tolist() == [1, 0]


def test_a_correction_reaches_the_pool_in_a_later_round():
    rig = Rig()
    rig.round([[("win a prize", True)]] * 3)
    rig.carriers[0].write(Topic.LABELS, [label(0, "ham")])
    rig.round([[("see you", False)]] * 3)
    expected = counts_of(*[("win a prize", True)] * 2, ("win a prize", False), *[("see you", False)] * 3)
    assert np.array_equal(rig.aggregator.pool.model.counts, expected)


def test_a_confidently_wrong_message_is_learned_when_corrected():
    rig, text = Rig(), "claim your free ticket now"
    carrier = rig.carriers[0]
    rig.round([[(text, True), ("lunch at noon then", False), ("win cash urgently", True)]])
    assert carrier.verdicts([text])[0].score > 3
    carrier.write(Topic.LABELS, [label(0, "ham", text)])
    rig.round()
    assert carrier.verdicts([text])[0].score < -3


def test_counts_halve_in_a_half_life_and_a_correction_takes_out_only_what_is_left():
    rig = Rig(learning={"half_life_days": 8})
    carrier = rig.carriers[0]
    rig.round([[("win a prize", True)]] * 3)
    for day in range(8):
        rig.round([[(f"day {day}", False)]], seconds=DAY)
    assert carrier.party.learner.book.own[SPAM, -1] == pytest.approx(0.5, abs=0.01)
    assert carrier.party.approver.others.counts[SPAM, -1] == pytest.approx(1, abs=0.02)
    assert rig.aggregator.pool.model.counts[SPAM, -1] == 3
    carrier.write(Topic.LABELS, [{"id": 0, "label": "withdrawn"}])
    rig.round()
    assert not carrier.party.learner.book.own[SPAM].any()


def test_a_clock_that_jumps_by_years_does_not_wipe_the_model():
    rig = Rig()
    rig.round([[("win a prize", True)]])
    rig.round([[("see you", False)]], seconds=5000 * DAY)
    assert rig.carriers[0].party.learner.book.own[SPAM, -1] > 0.8


def test_forgotten_labels_stay_counted_across_a_restart_and_leave_the_state(monkeypatch):
    monkeypatch.setattr(labels, "REMEMBERED_LABELS", 10)
    monkeypatch.setattr(labels, "FORGOTTEN_AT_ONCE", 5)
    rig = Rig()
    carrier, examples = rig.carriers[0], [(f"word {'ab' * n}", n % 3 == 0) for n in range(60)]
    for start in range(0, 60, 4):
        rig.round([examples[start : start + 4]] * 3)
    carrier.restart()
    assert np.array_equal(carrier.party.learner.book.own, counts_of(*examples))
    assert carrier.store.one("SELECT count(*) FROM labels") <= 5
    assert carrier.store.one("SELECT count(*) FROM journal") == 0


@pytest.mark.parametrize("share", [False, True])
@pytest.mark.parametrize("code", ["Your verification code is 483920", "my card is 4111 1111 1111 1111"])
def test_a_code_or_card_is_learned_at_home_and_shared_only_by_choice(share, code):
    rig, chat = Rig(learning={"share_sensitive": share}), "see you at six"
    rig.round([[(code, False), (chat, False)]] * 3)
    shared = [(chat, False), *[(code, False)] * share] * 3
    assert np.array_equal(rig.aggregator.pool.model.counts, counts_of(*shared))
    assert rig.carriers[0].party.learner.book.own[HAM, -1] == 2


def test_the_state_holds_no_text():
    rig = Rig()
    rig.round([[("marzipan armadillo", True)]] * 3)
    assert b"marzi" not in rig.carriers[0].store.connection.serialize()
