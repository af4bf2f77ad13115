import numpy as np

from benchmarks.rig import Rig
from hushfilter.schemas.model import decode_model
from hushfilter.schemas.privacy import Privacy
from hushfilter.schemas.profile import Dictionary


def test_a_dictionary_s_noisy_counts_are_not_discounted():
    rig = Rig(3, Privacy(), Dictionary(("prize", "dinner")))
    rig.round([[("prize", True), ("dinner", False)] * 100] * 3)
    party = rig.carriers[0].party
    others = party.approver.others
    assert others.variance > 0
    assert others.counts.any()
    assert np.allclose(decode_model(party.approver.built.model).counts, party.learner.book.own + others.counts)
