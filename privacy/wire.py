"""Signed records: the format's version in one byte, an Ed25519 signature, then a MessagePack envelope."""

from dataclasses import dataclass

import msgspec

from hushfilter.privacy.keys import Identity, digest, verifies
from hushfilter.schemas.errors import RejectedError
from hushfilter.schemas.federation import Card
from hushfilter.schemas.rounds import Body, Envelope
from hushfilter.schemas.topics import MAX_RECORD_BYTES

VERSION = b"\x01"
_decoder = msgspec.msgpack.Decoder(Envelope)


@dataclass(frozen=True)
class Record:
    """A well-formed record. Nothing in it may be believed before `authenticate`."""

    sender: str
    body: Body
    hash: bytes
    signature: bytes

    def authenticate(self, *cards: Card | None) -> None:
        known = [card for card in cards if card is not None and card.name == self.sender]
        if not any(verifies(card, self.hash, self.signature) for card in known):
            raise RejectedError("its signature does not verify" if known else "its sender may not send it")


@dataclass(frozen=True)
class Channel:
    """One federation's records under one feature specification. A record of another is refused."""

    federation: str
    features: str
    #: The aggregator's card; for the aggregator itself, its earlier cards too.
    aggregators: tuple[Card, ...]

    def write(self, identity: Identity, body: Body) -> bytes:
        payload = msgspec.msgpack.encode(Envelope(self.federation, self.features, identity.card.name, body))
        return VERSION + identity.sign(digest(b"record", payload)) + payload

    def read(self, value: bytes | None) -> Record:
        if not value or value[:1] != VERSION or len(value) > MAX_RECORD_BYTES:
            raise RejectedError("it is not a version 1 record")
        payload = value[65:]
        try:
            envelope = _decoder.decode(payload)
        except (ValueError, RecursionError) as error:
            # The decoder's message may quote the record, which anyone could have written.
            raise RejectedError("it is malformed") from error
        if envelope.federation != self.federation:
            raise RejectedError("it belongs to another federation")
        if envelope.features != self.features:
            raise RejectedError("it was made with another feature specification")
        return Record(envelope.sender, envelope.body, digest(b"record", payload), value[1:65])
