"""One whole round among members that live in one process: every record is made, signed and checked as on Kafka."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hushfilter.privacy.coordinator import Coordinator
from hushfilter.privacy.keys import Keyring
from hushfilter.privacy.ledger import advance, terms_of
from hushfilter.privacy.member import MAX_ROUND_MESSAGES, Member
from hushfilter.privacy.pool import round_model
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.federation import AGGREGATOR, MAX_MEMBERS, Federation, Schedule
from hushfilter.schemas.model import Model
from hushfilter.schemas.privacy import Privacy
from hushfilter.schemas.rounds import Chunk, Closing, Committed, Ledger


def check_size(carriers: int, privacy: Privacy) -> None:
    if not privacy.quorum <= carriers <= MAX_MEMBERS:
        raise HushfilterError(
            f"with {privacy.colluders} colluding, a federation has {privacy.quorum} to {MAX_MEMBERS} carriers, "
            f"not {carriers}"
        )


def found(
    name: str, carriers: int, privacy: Privacy, t: int | None = None, schedule: Schedule | None = None
) -> tuple[Federation, Keyring, list[Keyring]]:
    """A federation whose keys are all made in one place, which is only right for a trial."""
    check_size(carriers, privacy)
    aggregator = Keyring.generate(AGGREGATOR)
    members = [Keyring.generate(f"carrier-{number + 1}") for number in range(carriers)]
    cards = tuple(member.card for member in members)
    try:
        federation = Federation(
            name=name, t=t, privacy=privacy, schedule=schedule or Schedule(), aggregator=aggregator.card, members=cards
        )
    except ValueError as error:
        raise HushfilterError(str(error)) from error
    return federation, aggregator, members


class LocalFederation:
    def __init__(self, carriers: int, privacy: Privacy, t: int | None, features: str, max_features: int) -> None:
        federation, aggregator, keyrings = found("local", carriers, privacy, t)
        self.coordinator = Coordinator(federation, aggregator, features)
        self.members = [Member(federation, keyring, features, max_features) for keyring in keyrings]
        self.ledger = Ledger()
        self._max_features = max_features

    def post(self, value: bytes | None) -> list[Closing]:
        """All members would derive the same ledger, so here they share one."""
        channel = self.coordinator.channel
        self.ledger, closings = advance(channel, self.ledger, channel.read(value))
        return closings

    def deliver(self, chunks: Sequence[bytes]) -> bytes:
        pieces = []
        for record in map(self.coordinator.channel.read, chunks):
            record.authenticate(terms_of(self.ledger).card(record.sender))
            assert isinstance(record.body, Chunk)
            pieces.append(record.body.words)
        return b"".join(pieces)

    def pool(self, deltas: Sequence[NDArray[np.int64]]) -> Model:
        """The model that one round makes of each member's counts."""
        if max(np.abs(delta).max() for delta in deltas) > MAX_ROUND_MESSAGES:
            raise HushfilterError(f"a carrier can put at most {MAX_ROUND_MESSAGES:,} messages in one round")
        self.post(self.coordinator.open(self.ledger))
        for member in self.members:
            self.post(member.join(self.ledger))
        self.post(self.coordinator.roster(self.ledger))
        vectors = []
        for member, delta in zip(self.members, deltas, strict=True):
            chunks, header = member.mask(self.ledger, delta, bookmark=0)
            vectors.append(self.deliver(chunks))
            self.post(header)
        self.post(self.coordinator.commit(self.ledger))
        (committed,) = [closing for member in self.members for closing in self.post(member.reveal(self.ledger))]
        assert isinstance(committed, Committed)
        counts = self.coordinator.unmask(committed, vectors, deltas[0].size).reshape(deltas[0].shape)
        return round_model(committed, counts, self.coordinator.channel.features, self._max_features)
