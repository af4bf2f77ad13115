"""The rules of a round, as one pure reducer that every member runs over the `rounds` topic.

    Open -> Join* -> Roster -> Masked* -> Commit -> Reveal*

1. The aggregator's records form a hash chain, so of two that compete, only the first on the topic counts.
2. An Open abandons the round before it unless that was committed. A Commit counts only while its round is current.
3. For each round, type and sender, the first valid record counts.
4. A party joins only if it names its last committed round, owes no Reveal, and is not on the bench.
5. A roster has at least `colluders + 2` members, and a Commit names the header of every one.
6. A committed round closes with its last Reveal, or when a member that owes one is dropped from the terms.

Validity depends on the records alone: never on a clock, nor on a member's own federation file, which may be
older or newer than another's. `advance` raises RejectedError for a record that does not count.
"""

from msgspec.structs import replace

from hushfilter.privacy.keys import exchange_key
from hushfilter.privacy.wire import Channel, Record
from hushfilter.schemas.errors import RejectedError
from hushfilter.schemas.federation import Terms
from hushfilter.schemas.rounds import (
    Bench,
    Closing,
    Commit,
    Committed,
    Join,
    Joining,
    Ledger,
    Masked,
    Masking,
    Open,
    Removal,
    Reveal,
    Roster,
    Share,
)

MAX_BENCH_ROUNDS = 64
#: Keeps a checkpoint within one record. Each pending round has a debtor of its own, so it takes this many absentees.
MAX_PENDING_ROUNDS = 12

Advance = tuple[Ledger, list[Closing]]


class StaleError(RejectedError):
    """A genuine record that came late or twice, as records do after any restart."""


def advance(channel: Channel, ledger: Ledger, record: Record) -> Advance:
    """The ledger after a record, and whatever that record closed."""
    body = record.body
    if isinstance(body, Open | Roster | Commit):
        record.authenticate(*channel.aggregators)
    else:
        record.authenticate(ledger.terms.card(record.sender) if ledger.terms else None)
    closings: list[Closing] = []
    match body:
        case Open():
            ledger, closings = _open(ledger, record.hash, body)
        case Join():
            ledger = _join(ledger, record, body)
        case Roster():
            ledger = _roster(ledger, record.hash, body)
        case Masked():
            ledger = _masked(ledger, record, body)
        case Commit():
            ledger = _commit(ledger, record.hash, body)
        case Reveal():
            ledger, closings = _reveal(ledger, record.sender, body)
        case _:
            raise RejectedError("it does not belong on this topic")
    return replace(ledger, accepted=ledger.accepted + 1, closings=ledger.closings + len(closings)), closings


def terms_of(ledger: Ledger) -> Terms:
    assert ledger.terms is not None, "an Open sets the terms before any other record counts"
    return ledger.terms


def last_committed(ledger: Ledger, name: str) -> int:
    return ledger.last[name].round if name in ledger.last else 0


def owes(ledger: Ledger, name: str) -> bool:
    return any(name in committed.debtors for committed in ledger.pending)


def benched(ledger: Ledger, name: str) -> bool:
    return name in ledger.bench and ledger.round < ledger.bench[name].until


def may_join(ledger: Ledger, name: str) -> bool:
    return not owes(ledger, name) and not benched(ledger, name)


def _open(ledger: Ledger, record_hash: bytes, body: Open) -> Advance:
    if (body.round, body.previous) != (ledger.round + 1, ledger.head):
        raise StaleError("it does not follow the aggregator's last record")
    members = {card.name for card in body.terms.members}
    bench = {name: entry for name, entry in ledger.bench.items() if name in members}
    for name in members.intersection(body.stalled):
        strikes = bench[name].strikes if name in bench else 0
        bench[name] = Bench(strikes + 1, body.round + min(1 << min(strikes, MAX_BENCH_ROUNDS), MAX_BENCH_ROUNDS))
    stranded = [committed for committed in ledger.pending if not members.issuperset(committed.debtors)]
    opened = replace(
        ledger,
        round=body.round,
        head=record_hash,
        terms=body.terms,
        current=Joining(record_hash, {}),
        pending=tuple(committed for committed in ledger.pending if committed not in stranded),
        bench=bench,
    )
    return opened, [*stranded, *map(Removal, body.remove)]


def _join(ledger: Ledger, record: Record, body: Join) -> Ledger:
    current, name = ledger.current, record.sender
    if not isinstance(current, Joining) or (body.round, body.open) != (ledger.round, current.open):
        raise StaleError("its round is not open")
    if name in current.joins or body.last_committed != last_committed(ledger, name) or not may_join(ledger, name):
        raise StaleError("its sender has joined already, or may not join")
    exchange_key(body.key)
    return replace(ledger, current=replace(current, joins={**current.joins, name: (record.hash, body.key)}))


def _roster(ledger: Ledger, record_hash: bytes, body: Roster) -> Ledger:
    current = ledger.current
    if not isinstance(current, Joining) or (body.round, body.previous) != (ledger.round, ledger.head):
        raise StaleError("its round is not open")
    keys = {name: key for name, (join, key) in sorted(current.joins.items()) if join in body.joins}
    if len(keys) != len(body.joins):
        raise RejectedError("it names a Join that does not count")
    if len(keys) < terms_of(ledger).privacy.quorum:
        raise RejectedError("it has too few members to hide any of them")
    if len(ledger.pending) >= MAX_PENDING_ROUNDS:
        raise RejectedError("too many rounds are waiting for a Reveal")
    return replace(ledger, head=record_hash, current=Masking(record_hash, keys, {}))


def _masked(ledger: Ledger, record: Record, body: Masked) -> Ledger:
    current, name = ledger.current, record.sender
    if not isinstance(current, Masking) or (body.round, body.roster) != (ledger.round, current.roster):
        raise StaleError("its roster is not current")
    if name not in current.keys or name in current.headers:
        raise StaleError("its sender is not on the roster, or has sent a header already")
    return replace(ledger, current=replace(current, headers={**current.headers, name: (record.hash, body)}))


def _commit(ledger: Ledger, record_hash: bytes, body: Commit) -> Ledger:
    current = ledger.current
    if not isinstance(current, Masking) or (body.round, body.previous) != (ledger.round, ledger.head):
        raise StaleError("its roster is not current")
    if len(current.headers) < len(current.keys) or body.headers != header_hashes(current):
        raise RejectedError("it does not name the header of every member")
    headers = {name: current.headers[name][1] for name in current.keys}
    shares = {name: Share(header.vector_hash, header.seed_hash) for name, header in headers.items()}
    return replace(
        ledger,
        head=record_hash,
        current=None,
        pending=(*ledger.pending, Committed(body.round, current.roster, terms_of(ledger).privacy, shares)),
        last={**ledger.last, **headers},
        bench={name: entry for name, entry in ledger.bench.items() if name not in headers},
    )


def header_hashes(masking: Masking) -> tuple[bytes, ...]:
    return tuple(masking.headers[name][0] for name in sorted(masking.headers))


def _reveal(ledger: Ledger, name: str, body: Reveal) -> Advance:
    for place, committed in enumerate(ledger.pending):
        if (committed.round, committed.roster) == (body.round, body.roster) and name in committed.debtors:
            share = replace(committed.shares[name], sealed_seed=body.sealed_seed)
            paid = replace(committed, shares={**committed.shares, name: share})
            before, after = ledger.pending[:place], ledger.pending[place + 1 :]
            if paid.debtors:
                return replace(ledger, pending=(*before, paid, *after)), []
            return replace(ledger, pending=before + after), [paid]
    raise StaleError("its sender owes no Reveal for that round")
