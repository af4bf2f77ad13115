"""`hushfilter campaigns` on a file of baskets: frequent itemsets and association rules."""

import re
import unicodedata
from argparse import Namespace
from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import count
from typing import Any

import msgspec
import numpy as np

from hushfilter.commands.options import checked
from hushfilter.commands.output import print_json, printable, report
from hushfilter.privacy.distortion import distort
from hushfilter.privacy.itemsets import Columns, Level, TooManyError, frequent, pack_pairs
from hushfilter.privacy.itemsets_rules import rules
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.reports import BasketSearch, Distortion
from hushfilter.streams.file_json import is_json
from hushfilter.streams.file_source import Source, open_source
from hushfilter.streams.file_table import read_table

MAX_PURCHASES = 50_000_000
#: Baskets times the items that could be frequent.
MAX_BITS = 1 << 32
RELAXATION = 0.7
SHOWN = 20
#: Excel's hint of the separator, and the fence of a table that was pasted from Markdown.
_NO_BASKET = re.compile(r"sep=.?|```\w*")


def run(arguments: Namespace) -> None:
    wanted = checked(BasketSearch, **{name: getattr(arguments, name) for name in BasketSearch.__struct_fields__})
    distortion, exact = Distortion(wanted.keep, wanted.keep), wanted.keep == 1
    with open_source(arguments.file, encoding=arguments.encoding) as source:
        names, columns = _columns(source, arguments.sheet, wanted.support if exact else 0.0)
    facts: dict[str, Any] = {"baskets": columns.rows, "support": wanted.support}
    if not exact:
        density = int(np.bitwise_count(columns.bits).sum()) / columns.rows / len(names)
        facts |= {"epsilon_per_bit": distortion.epsilon_per_bit, "mask_privacy": distortion.mask_privacy(density)}
        _distort(columns, distortion)
    try:
        levels = frequent(columns, distortion, wanted.support, 1 if exact else RELAXATION, wanted.max_size)
        found = [] if arguments.no_rules else list(rules(levels, wanted.support, wanted.confidence))
    except TooManyError as error:
        raise HushfilterError(f"{error}: raise --support or lower --max-size") from error
    facts["itemsets"] = sorted(_itemsets(levels, names, wanted.support), key=lambda each: -each["support"])
    facts["rules"] = [
        rule._asdict() | {side: [names[item] for item in getattr(rule, side)] for side in ("antecedent", "consequent")}
        for rule in sorted(found, key=lambda rule: (-rule.confidence, -rule.support))
    ]
    (print_json if arguments.json else _show)(facts)


def _baskets(source: Source, sheet: str | None) -> Iterator[Sequence[list[str]]]:
    if not is_json(source):
        return (
            rows for _, rows in read_table(source, separators=_separators(source), headed=False, sheet=sheet).batches
        )
    return _json_baskets(source)


def _separators(source: Source) -> str:
    """Baskets are ragged, so evenness says nothing: a space parts items only where no other separator occurs."""
    return "" if source.is_workbook else "".join(each for each in "\t,;|" if each in source.head) or " "


def _json_baskets(source: Source) -> Iterator[list[list[str]]]:
    decode = msgspec.json.Decoder(list[str | int]).decode
    for first, block in source.blocks():
        rows = []
        for line, text in enumerate(block.split("\n"), first):
            try:
                rows += [list(map(str, decode(text)))] if text.strip() else []
            except ValueError:
                raise source.error(line, "baskets in JSON must be one array of items a line") from None
        yield rows


@lru_cache(maxsize=1 << 16)
def _item(cell: str) -> str:
    """One spelling for what looks the same."""
    return " ".join(unicodedata.normalize("NFC", cell).split())


def _columns(source: Source, sheet: str | None, support: float) -> tuple[list[str], Columns]:
    """The items that are in at least this share of the baskets, in the order of their names."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    items, sizes = array("q"), array("q")
    for rows in _baskets(source, sheet):
        for row in rows:
            basket = set(map(_item, row)) - {""}
            if len(basket) != 1 or not _NO_BASKET.fullmatch(min(basket)):
                items.extend(map(numbers.__getitem__, basket))
                sizes.append(len(basket))
        if len(items) > MAX_PURCHASES:
            raise source.error(None, f"its baskets hold more than the limit of {MAX_PURCHASES:,} items")
    if not items:
        raise source.error(None, "it holds no baskets")
    shares = (np.bincount(items) / len(sizes)).tolist()
    names = sorted(name for name, number in numbers.items() if shares[number] >= support)
    if len(names) * len(sizes) > MAX_BITS:
        raise source.error(None, f"baskets times items are above the limit of {MAX_BITS:,}")
    places = np.full(len(numbers), -1)
    places[[numbers[name] for name in names]] = np.arange(len(names))
    item_of, basket_of = places[np.asarray(items)], np.repeat(np.arange(len(sizes)), sizes)
    return names, pack_pairs(basket_of[item_of >= 0], item_of[item_of >= 0], (len(sizes), len(names)))


def _distort(columns: Columns, distortion: Distortion) -> None:
    for column in columns.bits.view(np.uint8):
        bits = np.unpackbits(column, count=columns.rows, bitorder="little").view(bool)
        column[: (columns.rows + 7) // 8] = np.packbits(distort(bits, distortion), bitorder="little")


def _itemsets(levels: Sequence[Level], names: Sequence[str], least: float) -> Iterator[dict[str, Any]]:
    for level in (each.where(each.support >= least) for each in levels):
        for items, support, error in zip(
            level.sets.tolist(), level.support.tolist(), level.error.tolist(), strict=True
        ):
            yield {"items": [names[item] for item in items], "support": support, "standard_error": error}


def _show(facts: dict[str, Any]) -> None:
    itemsets, found = facts["itemsets"], facts["rules"]
    report(facts | {"itemsets": len(itemsets), "rules": len(found)}, as_json=False)
    print("\nsupport  itemset")
    for each in itemsets[:SHOWN]:
        print(f"{each['support']:7.2%}  {printable(', '.join(each['items']))}")
    print("\nsupport  confidence     lift  rule")
    for each in found[:SHOWN]:
        rule = f"{', '.join(each['antecedent'])} -> {', '.join(each['consequent'])}"
        print(f"{each['support']:7.2%}  {each['confidence']:10.2%}  {each['lift']:7.2f}  {printable(rule)}")
    if max(len(itemsets), len(found)) > SHOWN:
        print(f"\nThese are the first {SHOWN} of each. --json gives all.")
