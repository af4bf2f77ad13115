import random

import msgspec
import numpy as np
import pytest

from benchmarks.rig import Rig
from hushfilter.agents.aggregator import request_removal
from hushfilter.agents.others import refusals
from hushfilter.learning import synthetic
from hushfilter.learning.evaluation import quality
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.model import decode_model
from hushfilter.schemas.privacy import Privacy
from hushfilter.schemas.topics import Topic

NEW, *RUNNING = synthetic.CAMPAIGNS


@pytest.fixture
def traffic():
    rng = random.Random(0)
    return lambda size=400: [(sms.text, sms.spam) for sms in synthetic.traffic(rng, size, RUNNING[-4:])]


def flipped(examples):
    return [(text, not spam) for text, spam in examples]


def f1(carrier, examples):
    verdicts = carrier.verdicts([text for text, _ in examples])
    return quality([spam for _, spam in examples], [verdict.spam for verdict in verdicts]).f1


def approved(carrier):
    return decode_model(carrier.filter.approval.model).counts


def test_in_exact_mode_the_approved_model_is_the_pool(traffic):
    rig = Rig(learning={"share_sensitive": True})
    for _ in range(2):
        rig.round([traffic(), traffic(), traffic()])
    assert all(np.array_equal(approved(each), rig.aggregator.pool.model.counts) for each in rig.carriers)


@pytest.mark.parametrize("privacy", [Privacy(exact=True), Privacy()])
def test_a_round_of_flipped_labels_is_refused_and_later_rounds_are_not(traffic, privacy):
    rig = Rig(4, privacy)
    rig.round([traffic(2000) for _ in range(4)])
    rig.round([[], flipped(traffic()), flipped(traffic()), flipped(traffic())])
    poisoned, victim = rig.aggregator.pool.history.recent[-1].round, rig.carriers[0]
    rig.round([traffic() for _ in range(4)])
    assert [round_ for round_, _ in refusals(victim.store)] == [poisoned]
    assert victim.party.approver.others.decisions == {"accepted": 2, "refused": 1}
    assert f1(victim, traffic(1000)) > 0.98


def test_one_member_that_floods_a_round_with_flipped_labels_is_caught(traffic):
    rig = Rig(5)
    rig.round([traffic() for _ in range(5)])
    rig.round([*(traffic() for _ in range(4)), flipped(traffic(5000))])
    assert all(refusals(each.store) and f1(each, traffic(1000)) > 0.98 for each in rig.carriers[:4])


def test_a_removed_round_leaves_the_pool_and_every_model(traffic):
    rig = Rig(5, learning={"share_sensitive": True})
    rig.round([traffic() for _ in range(4)])
    clean, own = rig.aggregator.pool.model.counts, rig.carriers[0].party.learner.book.own
    rig.round([traffic(50), flipped(traffic()), flipped(traffic()), flipped(traffic())])
    poisoned, refuser, bystander = rig.aggregator.pool.history.recent[-1].round, rig.carriers[0], rig.carriers[4]
    assert refusals(refuser.store)
    assert not refusals(bystander.store), "it has no labels to judge by"
    request_removal(rig.store, poisoned)
    rig.round()
    assert np.array_equal(rig.aggregator.pool.model.counts, clean)
    assert np.array_equal(approved(bystander), clean)
    assert np.array_equal(approved(refuser), clean - own + refuser.party.learner.book.own)
    assert not refusals(refuser.store)
    with pytest.raises(HushfilterError, match="removed already"):
        request_removal(rig.store, poisoned)


def test_a_carrier_that_joins_a_poisoned_federation_keeps_its_own_filter(traffic):
    rig = Rig(4)
    rig.round([[], *(flipped(traffic(3000)) for _ in range(3))])
    late = rig.carriers[0]
    assert f1(late, traffic()) < 0.1
    rig.round([traffic()])
    assert late.filter.approval.report.weight == 0
    assert f1(late, traffic(1000)) > 0.95


def test_a_new_campaign_passes_the_gate_even_as_a_round_of_nothing_but_reports(traffic):
    rig, rng = Rig(4, Privacy()), random.Random(1)
    rig.round([traffic(1000) for _ in range(4)])
    scams = [synthetic.scam(rng, NEW).text for _ in range(700)]
    before = np.mean([verdict.spam for verdict in rig.carriers[0].verdicts(scams[:100])])
    rig.round([[], *([(text, True) for text in scams[100 + hand :: 3]] for hand in range(3))])
    assert before < 0.5 < 0.95 < np.mean([verdict.spam for verdict in rig.carriers[0].verdicts(scams[:100])])


def test_a_pinned_model_stays_through_rounds_and_a_restart(traffic):
    rig = Rig()
    carrier = rig.carriers[0]
    rig.round([traffic() for _ in range(3)])
    first = carrier.filter.judge.name
    rig.round([traffic() for _ in range(3)])
    carrier.party.approver.shelf.pin(first)
    for _ in range(12):
        rig.round([traffic(5) for _ in range(3)])
    carrier.restart()
    rig.round()
    assert carrier.verdicts(["hello"])[0].model == first
    carrier.party.approver.shelf.pin(None)
    rig.round()
    assert carrier.verdicts(["hello"])[0].model.startswith("14-")
    assert len(carrier.party.approver.shelf.reports()) <= 13


def test_a_party_refuses_terms_weaker_than_its_own_file(traffic, caplog):
    rig = Rig(privacy=Privacy())
    rig.federation = msgspec.structs.replace(rig.federation, privacy=Privacy(epsilon=100))
    rig.restart_aggregator()
    rig.round([traffic(5) for _ in range(3)])
    assert rig.shared.written(Topic.DELTAS) == 0
    assert "weaker than our federation file" in caplog.text


def test_each_model_states_its_guarantee(traffic):
    rig = Rig(privacy=Privacy(epsilon=8))
    rig.round([traffic(5) for _ in range(3)])
    assert decode_model(rig.carriers[0].filter.approval.model).about.guarantee == Privacy(epsilon=8)
    assert rig.aggregator.pool.model.counts.std() == pytest.approx(
        rig.aggregator.pool.model.about.noise_variance**0.5, 0.02
    )
