"""`hushfilter models`: a carrier lists, pins and rolls back its models; the aggregator lists and removes rounds."""

from argparse import Namespace
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from rich.console import Console
from rich.table import Table

from hushfilter.agents.aggregator import request_removal, requested_removals
from hushfilter.agents.others import refusals
from hushfilter.agents.shelf import Shelf
from hushfilter.commands.output import print_json, report
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.rounds import History
from hushfilter.streams.disk import write_file
from hushfilter.streams.home import Home
from hushfilter.streams.store import Store

NEEDS_NAME = {"pin": "a model's name", "remove": "a round's number", "export": "a file"}


def run(arguments: Namespace) -> None:
    home, action, name = Home(arguments.folder), arguments.action, arguments.name
    if (name is None) == (action in NEEDS_NAME):
        raise HushfilterError(f"`{action}` takes {NEEDS_NAME.get(action, 'nothing more')}")
    if action not in ("list", "remove") if home.is_aggregator else action == "remove":
        raise HushfilterError(
            f"`{action}` needs the folder of {'a carrier' if home.is_aggregator else 'the aggregator'}"
        )
    role = "aggregator" if home.is_aggregator else "party"
    if not home.state_path(role).exists():
        raise HushfilterError(f"there is no {home.state_path(role)}: run this where the {role} runs")
    store = Store(home.state_path(role))
    if home.is_aggregator:
        _rounds(store, name, as_json=arguments.json)
    elif action == "list":
        _list(Shelf(store), refusals(store), as_json=arguments.json)
    else:
        report(_change(Shelf(store), action, name), as_json=arguments.json)


def _rounds(store: Store, removal: str | None, *, as_json: bool) -> None:
    if removal is not None:
        if not removal.isdecimal() or len(removal) > 15:
            raise HushfilterError(f"`remove` takes a round's number, not {removal!r}")
        request_removal(store, int(removal))
    history, removing = store.get("pool", tuple[bytes, History], (b"", History()))[1], requested_removals(store)
    if as_json:
        print_json({"rounds": history.recent, "removing": removing})
        return
    rows = [(each.round, each.result, each.members or "", each.reason) for each in history.recent]
    _table(("round", "outcome", "members", ""), rows + [(each, "to be removed", "", "") for each in removing])


def _change(shelf: Shelf, action: str, name: str) -> dict[str, object]:
    names = [each.name for each in shelf.reports()]
    if not names:
        raise HushfilterError("the party has approved no model yet")
    current = shelf.pinned or names[0]
    if action == "export":
        write_file(Path(name), shelf.get(current).model, private=True)
        return {"model": current, "file": name}
    if action == "rollback":
        if current == names[-1]:
            raise HushfilterError(f"{current} is the oldest model that is kept")
        name = names[names.index(current) + 1]
    shelf.pin(name)
    return {"model": name or names[0], "pinned": name is not None}


def _list(shelf: Shelf, refused: list[tuple[int, str]], *, as_json: bool) -> None:
    reports, pinned = shelf.reports(), shelf.pinned
    if as_json:
        rounds = [{"round": round_, "reason": reason} for round_, reason in refused]
        print_json({"models": msgspec.to_builtins(reports), "pinned": pinned, "refused": rounds})
        return
    rows = [
        (
            each.name,
            f"{datetime.fromtimestamp(each.built_ms / 1000, UTC):%Y-%m-%d %H:%M:%S}",
            f"{each.joint:.3f}",
            f"{each.alone:.3f}",
            f"{each.weight:g}",
            "never" if each.block_above is None else f"> {each.block_above:.1f}",
            "pinned" if each.name == pinned else "in use" if pinned is None and each is reports[0] else "",
        )
        for each in reports
    ]
    _table(("model", "built (UTC)", "joint", "alone", "others", "blocks", ""), rows)
    for round_, reason in refused:
        print(f"Round {round_} was refused: {reason}.")


def _table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    table = Table(*headings, box=None)
    for row in rows:
        table.add_row(*map(str, row))
    Console(highlight=False, markup=False).print(table)
