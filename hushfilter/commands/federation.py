"""`hushfilter federation`: the file that all members agree on, made from public cards alone."""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Mapping

import msgspec

from hushfilter.commands.keys import fingerprint, read_card, spoken
from hushfilter.commands.options import checked, privacy_of, profile_of, schedule_of
from hushfilter.commands.output import print_json, report
from hushfilter.privacy.keys import digest
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.federation import AGGREGATOR, Card, Federation
from hushfilter.streams.disk import read_toml, write_toml


def create(arguments: Namespace) -> None:
    if arguments.file.exists():
        raise HushfilterError(f"{arguments.file} exists already: edit it with `add`, `remove` or `replace`")
    terms = {"privacy": privacy_of(arguments), "schedule": schedule_of(arguments), "profile": profile_of(arguments)}
    _save(arguments, {"name": arguments.name, "t": arguments.t, **terms}, _given(arguments))


def show(arguments: Namespace) -> None:
    _report(read_toml(arguments.file, Federation), arguments)


def add(arguments: Namespace) -> None:
    federation, given = read_toml(arguments.file, Federation), _given(arguments)
    cards = _cards(federation)
    if present := sorted(given.keys() & cards.keys()):
        raise HushfilterError(f"{present[0]} is a member already: `hushfilter federation replace` gives it a new card")
    _save(arguments, msgspec.structs.asdict(federation), cards | given)


def remove(arguments: Namespace) -> None:
    federation = read_toml(arguments.file, Federation)
    _expect_members(federation, arguments.names)
    kept = {name: card for name, card in _cards(federation).items() if name not in arguments.names}
    _save(arguments, msgspec.structs.asdict(federation), kept)


def replace(arguments: Namespace) -> None:
    federation, given = read_toml(arguments.file, Federation), _given(arguments)
    _expect_members(federation, given)
    _save(arguments, msgspec.structs.asdict(federation), _cards(federation) | given)


def _given(arguments: Namespace) -> dict[str, Card]:
    cards = [read_card(path) for path in arguments.cards]
    name, times = Counter(card.name for card in cards).most_common(1)[0]
    if times > 1:
        raise HushfilterError(f"{times} of the cards are named {name}")
    return {card.name: card for card in cards}


def _cards(federation: Federation) -> dict[str, Card]:
    return {card.name: card for card in (federation.aggregator, *federation.members)}


def _expect_members(federation: Federation, names: Iterable[str]) -> None:
    if unknown := sorted(set(names) - _cards(federation).keys()):
        raise HushfilterError(f"{federation.name} has no member named {unknown[0]!r}")


def _assemble(terms: Mapping[str, object], cards: Mapping[str, Card]) -> Federation:
    """Members are sorted, so that whoever makes the same changes, in any order, gets the same file."""
    if AGGREGATOR not in cards:
        raise HushfilterError(f"a federation needs a card named {AGGREGATOR}")
    members = [cards[name] for name in sorted(cards) if name != AGGREGATOR]
    return checked(Federation, **{**terms, "aggregator": cards[AGGREGATOR], "members": members})


def _save(arguments: Namespace, terms: Mapping[str, object], cards: Mapping[str, Card]) -> None:
    federation = _assemble(terms, cards)
    write_toml(arguments.file, federation)
    _report(federation, arguments)


def _report(federation: Federation, arguments: Namespace) -> None:
    cards = _cards(federation)
    whole = msgspec.msgpack.encode(_assemble(msgspec.structs.asdict(federation), cards))
    facts = {
        "name": federation.name,
        "fingerprint": spoken(digest(b"federation", whole)),
        "privacy": federation.privacy if arguments.json else str(federation.privacy),
        "t": federation.t if arguments.json else federation.t or "all peers",
        "profile": federation.profile.__struct_config__.tag,
        "schedule": federation.schedule,
    }
    prints = {name: fingerprint(card) for name, card in cards.items()}
    if arguments.json:
        print_json({**facts, "cards": prints})
        return
    report(facts, as_json=False)
    print("", *(f"{value}  {name}" for name, value in prints.items()), sep="\n")
