"""Arguments that several commands share."""

import argparse
from collections.abc import Callable
from pathlib import Path

Parser = argparse.ArgumentParser


class Commands:
    def __init__(self, parser: Parser) -> None:
        self._parsers = parser.add_subparsers(metavar="COMMAND", required=True)

    def add(self, name: str, target: str, summary: str, *shared: Callable[[Parser], None]) -> Parser:
        """`target` is the module of `hushfilter.commands` and the function in it, such as "feed.run"."""
        parser = self._parsers.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        parser.set_defaults(target=target)
        for add in shared:
            add(parser)
        return parser


def json(parser: Parser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def folder(parser: Parser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="a member's folder, such as trial/carrier-1")


def columns(parser: Parser) -> None:
    group = parser.add_argument_group("when a file is ambiguous")
    group.add_argument("--text-column", metavar="NAME", help="the column of texts, by name or number")
    group.add_argument("--label-column", metavar="NAME", help="the column of labels, by name or number")
    group.add_argument("--spam-label", action="append", default=[], metavar="VALUE", help="a label that means spam")
    group.add_argument("--encoding", metavar="NAME", help="of a file that is not UTF-8, UTF-16 or Windows-1252")
    group.add_argument("--sheet", metavar="NAME", help="of a workbook that has several")


def profile(parser: Parser) -> None:
    group = parser.add_argument_group("what is counted")
    group.add_argument("--profile", choices=("words", "paper"), help="hashed words (default), or the paper's set-up")
    group.add_argument("--vocabulary", metavar="FILE", help="the paper's set-up with your own words, one a line")
    group.add_argument("--schema", metavar="FILE", help="the rows are a table with these columns and classes")


def privacy(parser: Parser) -> None:
    group = parser.add_argument_group("privacy")
    group.add_argument("--exact", action="store_true", help="add no noise; the sums then leak which texts were in them")
    group.add_argument("--epsilon", type=float, help="default 16; smaller is more private")
    group.add_argument("--delta", type=float, help="default 1e-6")
    group.add_argument("--colluders", type=int, metavar="C", help="how many members may collude (default 1)")
    group.add_argument("--t", "-t", type=int, help="peers that each carrier shares masks with (default all)")


def schedule(parser: Parser) -> None:
    parser.add_argument("--round-seconds", type=float, default=60, metavar="S", help="between rounds (default 60)")
    parser.add_argument("--min-messages", type=int, default=350, metavar="N", help="new labels to join (default 350)")
