"""A party's side of a round: Join, Masked and Reveal, each a function of the ledger."""

import secrets

import numpy as np
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey
from numpy.typing import NDArray

from hushfilter.privacy.accountant import required_variance
from hushfilter.privacy.keys import Identity, Keyring, digest, seal
from hushfilter.privacy.ledger import last_committed, may_join, owes, terms_of
from hushfilter.privacy.masks import add_streams, pair_key, peers, to_words
from hushfilter.privacy.noise import skellam
from hushfilter.privacy.wire import Channel
from hushfilter.schemas.federation import Federation, Terms
from hushfilter.schemas.privacy import Privacy
from hushfilter.schemas.rounds import CHUNK_BYTES, Chunk, Join, Joining, Ledger, Masked, Masking, Reveal

#: The most changes that a party puts in one round. The sum of a full federation's then fits in 31 bits.
MAX_ROUND_MESSAGES = 10_000_000


def noise_share(privacy: Privacy, max_features: int, members: int) -> float:
    """The variance that each member adds, so that the noise suffices even when the colluders subtract theirs."""
    return required_variance(privacy, max_features) / (members - privacy.colluders)


class Member:
    def __init__(self, federation: Federation, keyring: Keyring, features: str, max_features: int) -> None:
        self.name = keyring.name
        self.channel = Channel(federation.name, features, (federation.aggregator,))
        self._federation = federation
        self._keyring = keyring
        self._max_features = max_features
        self._joined = 0
        # Never stored, and dropped once used: no restart, restore or second copy can repeat a mask.
        self._round_key: X25519PrivateKey | None = None

    def objection(self, terms: Terms) -> str | None:
        """Why this party will not take part on these terms, if it will not."""
        own = self._federation
        if self._keyring.holding(terms.card(self.name)) is None:
            return "the aggregator does not list this party's key"
        # A card that we cannot vouch for may be the aggregator's own, which would make it one more colluder.
        strangers = [card.name for card in terms.members if card.name != self.name and card not in own.members]
        if strangers:
            return f"our federation file lacks the aggregator's card for {', '.join(strangers)}"
        if not terms.privacy.at_least(own.privacy):
            return f"the round ({terms.privacy}) is weaker than our federation file ({own.privacy})"
        everyone = len(terms.members) - 1
        if (terms.t or everyone) < min(own.t or everyone, everyone):
            return f"the round's t of {terms.t} is below that of our federation file"
        return None

    def join(self, ledger: Ledger) -> bytes | None:
        """A Join for the open round, once, if this party may and will take part."""
        current = ledger.current
        if not isinstance(current, Joining) or self._joined == ledger.round or self.name in current.joins:
            return None
        if not may_join(ledger, self.name) or self.objection(terms_of(ledger)):
            return None
        self._joined, self._round_key = ledger.round, X25519PrivateKey.from_private_bytes(secrets.token_bytes(32))
        key = self._round_key.public_key().public_bytes_raw()
        body = Join(ledger.round, current.open, last_committed(ledger, self.name), key)
        return self.channel.write(self._signer(ledger), body)

    def on_roster(self, ledger: Ledger) -> bool:
        """Whether the roster holds the key that this very process made and has not used yet."""
        current, key = ledger.current, self._round_key
        if key is None or self._joined != ledger.round or not isinstance(current, Masking):
            return False
        listed = current.keys.get(self.name) == key.public_key().public_bytes_raw()
        # A checkpoint can bring other terms than those that we joined on.
        return listed and not self.objection(terms_of(ledger))

    def mask(self, ledger: Ledger, delta: NDArray[np.int64], bookmark: int) -> tuple[list[bytes], bytes]:
        """The chunks and the header that carry `delta`: this party's counts up to `bookmark`."""
        current, private = ledger.current, self._round_key
        if not (self.on_roster(ledger) and isinstance(current, Masking) and private):
            raise AssertionError("masking without a fresh key on the roster")
        self._round_key = None
        terms, identity, nonce = terms_of(ledger), self._signer(ledger), secrets.token_bytes(32)

        variance = noise_share(terms.privacy, self._max_features, len(current.keys))
        noisy = delta.ravel() + skellam(variance, delta.size) if variance else delta
        words = to_words(noisy, current.roster)
        seed = identity.seed(current.roster, nonce)
        pairs = {
            peer: pair_key(private, current.roster, current.keys, self.name, peer)
            for peer in peers(list(current.keys), self.name, terms.t)
        }
        add_streams(
            words,
            plus=[seed, *(key for peer, key in pairs.items() if self.name < peer)],
            minus=[key for peer, key in pairs.items() if peer < self.name],
        )

        vector = words.tobytes()
        chunks = [
            Chunk(ledger.round, current.roster, index, vector[start : start + CHUNK_BYTES])
            for index, start in enumerate(range(0, len(vector), CHUNK_BYTES))
        ]
        locked = identity.lock_bookmark(current.roster, nonce, bookmark)
        header = Masked(ledger.round, current.roster, nonce, digest(b"vector", vector), digest(b"seed", seed), locked)
        return [self.channel.write(identity, chunk) for chunk in chunks], self.channel.write(identity, header)

    def reveal(self, ledger: Ledger) -> bytes | None:
        """The Reveal that this party owes. A debtor cannot join, so a debt is always for its last committed round."""
        if not owes(ledger, self.name) or (signer := self._keyring.holding(terms_of(ledger).card(self.name))) is None:
            return None
        header = ledger.last[self.name]
        for identity in self._keyring.identities:
            seed = identity.seed(header.roster, header.nonce)
            if digest(b"seed", seed) == header.seed_hash:
                sealed = seal(self._federation.aggregator, seed, header.roster + self.name.encode())
                return self.channel.write(signer, Reveal(header.round, header.roster, sealed))
        return None

    def bookmark(self, ledger: Ledger) -> int | None:
        """Up to which offset this party's labels are in committed rounds. None if its keys cannot tell."""
        if (header := ledger.last.get(self.name)) is None:
            return 0
        offsets = (
            each.unlock_bookmark(header.roster, header.nonce, header.bookmark) for each in self._keyring.identities
        )
        return next((offset for offset in offsets if offset is not None), None)

    def _signer(self, ledger: Ledger) -> Identity:
        identity = self._keyring.holding(terms_of(ledger).card(self.name))
        assert identity is not None, "a party joins only on terms that list its key"
        return identity
