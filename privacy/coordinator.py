"""The aggregator's side of a round: Open, Roster, Commit, and unmasking the sum."""

import secrets
from collections.abc import Collection, Iterable

import numpy as np
from numpy.typing import NDArray

from hushfilter.privacy.keys import Keyring, digest
from hushfilter.privacy.ledger import header_hashes
from hushfilter.privacy.masks import WORD, add_streams, from_words
from hushfilter.privacy.member import MAX_ROUND_MESSAGES
from hushfilter.privacy.wire import Channel
from hushfilter.schemas.errors import HushfilterError, RejectedError
from hushfilter.schemas.federation import Federation
from hushfilter.schemas.rounds import Body, Commit, Committed, Joining, Ledger, Masking, Open, Roster

#: Far above any noise that the allowed epsilons can add to one entry.
NOISE_MARGIN = 1_000_000


class Coordinator:
    def __init__(self, federation: Federation, keyring: Keyring, features: str) -> None:
        identity = keyring.holding(federation.aggregator)
        if identity is None:
            raise HushfilterError("the federation file's aggregator card does not match these keys")
        others = (each.card for each in keyring.identities if each is not identity)
        self.channel = Channel(federation.name, features, (identity.card, *others))
        self._identity = identity
        self._keyring = keyring
        self._terms = federation.terms

    def write(self, body: Body) -> bytes:
        return self.channel.write(self._identity, body)

    def open(self, ledger: Ledger, stalled: Collection[str] = (), remove: Collection[int] = ()) -> bytes:
        nonce = secrets.token_bytes(32)
        return self.write(Open(ledger.round + 1, ledger.head, nonce, self._terms, tuple(stalled), tuple(remove)))

    def roster(self, ledger: Ledger) -> bytes:
        assert isinstance(ledger.current, Joining)
        joins = tuple(join for _, (join, _) in sorted(ledger.current.joins.items()))
        return self.write(Roster(ledger.round, ledger.head, joins))

    def commit(self, ledger: Ledger) -> bytes:
        """Only for a caller that durably holds every vector: after this, the parties move on for good."""
        assert isinstance(ledger.current, Masking)
        return self.write(Commit(ledger.round, ledger.head, header_hashes(ledger.current)))

    def unmask(self, committed: Committed, vectors: Iterable[bytes], entries: int) -> NDArray[np.int64]:
        """The sum of a fully revealed round. Raises RejectedError if the round must be voided."""
        total = np.zeros(entries + 1, WORD)
        for vector in vectors:
            total += np.frombuffer(vector, WORD)
        add_streams(total, minus=[self._seed(committed, name) for name in committed.shares])
        values = from_words(total, committed.roster)
        if np.abs(values).max() > len(committed.shares) * MAX_ROUND_MESSAGES + NOISE_MARGIN:
            raise RejectedError("the sum is out of range")
        return values

    def _seed(self, committed: Committed, name: str) -> bytes:
        share = committed.shares[name]
        for identity in self._keyring.identities:
            seed = identity.unseal(share.sealed_seed or b"", committed.roster + name.encode())
            if seed is not None and digest(b"seed", seed) == share.seed_hash:
                return seed
        raise RejectedError(f"{name} revealed a seed that does not match its header")
