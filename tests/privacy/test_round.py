import secrets
from itertools import combinations

import numpy as np
import pytest
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey
from msgspec.structs import replace

from hushfilter.privacy import ledger
from hushfilter.privacy.keys import Keyring
from hushfilter.privacy.local import LocalFederation
from hushfilter.privacy.masks import WORD, add_streams, from_words, pair_key, peers, to_words
from hushfilter.privacy.member import noise_share
from hushfilter.schemas.errors import HushfilterError, RejectedError
from hushfilter.schemas.privacy import Privacy
from hushfilter.schemas.rounds import Roster

EXACT = Privacy(exact=True)


def allowed_t(carriers):
    return sorted({*range(2, carriers - 1, 2), carriers - 1})


def local(carriers=3, privacy=EXACT, t=None):
    return LocalFederation(carriers, privacy, t, "features", 32)


def deltas(carriers, shape=(2, 9)):
    return list(np.random.default_rng(carriers).integers(-(10**7), 10**7, (carriers, *shape)))


@pytest.mark.parametrize("carriers", [3, 4, 5, 6, 7, 10, 13])
def test_a_whole_round_is_exact_for_each_t(carriers):
    for t in allowed_t(carriers):
        assert np.array_equal(local(carriers, t=t).pool(deltas(carriers)).counts, sum(deltas(carriers)))


@pytest.mark.parametrize("t", [2, 24, None])
def test_a_whole_round_of_fifty_is_exact(t):
    assert np.array_equal(local(50, t=t).pool(deltas(50)).counts, sum(deltas(50)))


def test_peers_are_mutual_and_so_masks_cancel_for_every_size_and_t():
    for carriers in range(3, 51):
        names = [f"carrier-{number}" for number in range(carriers)]
        for t in allowed_t(carriers):
            chosen = {name: set(peers(names, name, t)) for name in names}
            assert all(len(chosen[name] - {name}) == t for name in names)
            assert all(name in chosen[peer] for name in names for peer in chosen[name])


@pytest.mark.parametrize(("carriers", "t"), [(6, 2), (10, 4), (11, 6)])
def test_fewer_than_t_colluders_cannot_split_the_honest_members(carriers, t):
    names = list("abcdefghijk"[:carriers])
    for colluders in combinations(names, t - 1):
        honest = set(names) - set(colluders)
        reached = {min(honest)}
        for _ in honest:
            reached |= {peer for name in reached for peer in peers(names, name, t)} & honest
        assert reached == honest


@pytest.mark.parametrize(("carriers", "t"), [(2, None), (10, 3), (10, 0), (10, -2), (129, None)])
def test_an_unsafe_size_or_t_is_refused(carriers, t):
    with pytest.raises(HushfilterError, match=r"carriers|t must be"):
        local(carriers, t=t)


def test_noise_suffices_without_the_colluders_share():
    privacy = Privacy(colluders=2)
    model = local(5, privacy).pool([np.zeros((2, 50_000), np.int64)] * 5)
    assert model.counts.var() == pytest.approx(model.about.noise_variance, rel=0.03)
    assert model.about.noise_variance == pytest.approx(noise_share(privacy, 32, 3) * 5 / 3)


def test_any_one_changed_word_breaks_the_checksum():
    roster = secrets.token_bytes(32)
    for place in range(10):
        words = to_words(np.arange(9), roster)
        words[place : place + 1] += 1 << 31
        with pytest.raises(RejectedError, match="checksum"):
            from_words(words, roster)


def rostered(carriers=3):
    federation = local(carriers)
    federation.post(federation.coordinator.open(federation.ledger))
    for member in federation.members:
        federation.post(member.join(federation.ledger))
    federation.post(federation.coordinator.roster(federation.ledger))
    return federation


def masked(federation, members):
    vectors = []
    for member in members:
        chunks, header = member.mask(federation.ledger, np.zeros(4000, np.int64), 5)
        vectors.append(np.frombuffer(federation.deliver(chunks), WORD).copy())
        federation.post(header)
    return vectors


def looks_random(words):
    return abs(np.unpackbits(words.view(np.uint8)).mean() - 0.5) < 0.01


def test_neither_the_sum_without_seeds_nor_a_vector_without_its_seed_shows_anything():
    federation = rostered()
    vectors = masked(federation, federation.members)
    assert looks_random(sum(vectors))
    header = federation.ledger.current.headers["carrier-1"][1]
    add_streams(vectors[0], minus=[federation.members[0]._keyring.identities[0].seed(header.roster, header.nonce)])
    assert looks_random(vectors[0])


def test_a_party_masks_once_and_reveals_only_after_a_commit():
    federation = rostered()
    first = federation.members[0]
    masked(federation, federation.members)
    assert not first.on_roster(federation.ledger)
    assert (first.reveal(federation.ledger), first.bookmark(federation.ledger)) == (None, 0)
    federation.post(federation.coordinator.commit(federation.ledger))
    assert first.reveal(federation.ledger)
    assert first.bookmark(federation.ledger) == 5


def test_a_commit_after_the_next_open_does_not_count():
    federation = rostered()
    masked(federation, federation.members)
    late = federation.coordinator.commit(federation.ledger)
    federation.post(federation.coordinator.open(federation.ledger))
    with pytest.raises(ledger.StaleError):
        federation.post(late)


def test_a_commit_must_name_every_member():
    federation = rostered(4)
    masked(federation, federation.members[:3])
    with pytest.raises(RejectedError, match="every member"):
        federation.post(federation.coordinator.commit(federation.ledger))


def test_a_roster_below_the_quorum_or_with_an_unknown_join_does_not_count():
    federation = local()
    federation.post(federation.coordinator.open(federation.ledger))
    for member in federation.members[:2]:
        federation.post(member.join(federation.ledger))
    with pytest.raises(RejectedError, match="too few"):
        federation.post(federation.coordinator.roster(federation.ledger))
    joins = (*(join for join, _ in federation.ledger.current.joins.values()), bytes(32))
    with pytest.raises(RejectedError, match="does not count"):
        federation.post(federation.coordinator.write(Roster(1, federation.ledger.head, joins)))


def test_a_debtor_stays_out_while_later_rounds_go_on():
    federation = rostered(4)
    masked(federation, federation.members)
    federation.post(federation.coordinator.commit(federation.ledger))
    debtor = federation.members.pop()
    for member in federation.members:
        federation.post(member.reveal(federation.ledger))
    assert np.array_equal(federation.pool(deltas(3)).counts, sum(deltas(3)))
    federation.post(federation.coordinator.open(federation.ledger))
    assert debtor.join(federation.ledger) is None
    (closed,) = federation.post(debtor.reveal(federation.ledger))
    assert closed.round == 1
    assert debtor.join(federation.ledger)


def test_a_member_that_keeps_stalling_is_benched_for_longer_each_time():
    federation, waits = local(), []
    for _ in range(4):
        federation.post(federation.coordinator.open(federation.ledger, stalled=["carrier-1"]))
        waits.append(0)
        while ledger.benched(federation.ledger, "carrier-1"):
            federation.post(federation.coordinator.open(federation.ledger))
            waits[-1] += 1
    assert waits == [1, 2, 4, 8]


def test_a_party_does_not_join_beside_a_card_that_it_does_not_know():
    federation = local()
    terms = federation.coordinator._terms
    federation.coordinator._terms = replace(terms, members=(*terms.members, Keyring.generate("puppet").card))
    federation.post(federation.coordinator.open(federation.ledger))
    assert federation.members[0].join(federation.ledger) is None


def test_a_peer_s_key_of_small_order_is_refused_by_name():
    with pytest.raises(RejectedError, match="key of b is not valid"):
        pair_key(X25519PrivateKey.generate(), bytes(32), {"a": bytes([9]) * 32, "b": bytes(32)}, "a", "b")
