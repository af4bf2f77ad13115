"""Privacy degree, and the private tree."""

from pathlib import Path

from hushfilter.usage.common import Commands, Parser, columns, json


def add_to(commands: Commands) -> None:
    summary = "rate how private each message of a file is, or train the models that rate"
    sub = commands.add("sensitivity", "sensitivity.run", summary, json, columns, _growth)
    sub.add_argument("file", nargs="?", default="-", metavar="FILE", help="default: standard input")
    sub.add_argument("--summary", action="store_true", help="print only the totals")
    sub.add_argument("--severity", action="append", default=[], metavar="ELEMENT=S", help="from 0 to 1, as phone=0.7")
    sub.add_argument("--network", type=Path, metavar="FILE", help="your own network, which may raise levels")
    sub.add_argument("--tree", type=Path, metavar="FILE", help="your own tree, which may raise levels")
    group = sub.add_argument_group("training, on a file with the columns `text` and `level` (0 to 4)")
    group.add_argument("--train-network", type=Path, metavar="OUT", help="save a network that follows your levels")
    group.add_argument("--train-tree", type=Path, metavar="OUT", help="save a private tree, and print its rules")
    group.add_argument("--from-policy", action="store_true", help="take the levels from the severities instead")

    summary = "grow a differentially private decision tree on a table, and print its rules"
    sub = commands.add("tree", "tree.run", summary, json, _growth)
    sub.add_argument("file", metavar="FILE", help="rows of categories")
    sub.add_argument("--schema", metavar="FILE", help="the public columns, values and bins (default: those in FILE)")
    sub.add_argument("--label-column", metavar="NAME", help="the class, by name or number (default: the last)")
    sub.add_argument("--test", metavar="FILE", help="other rows, on which to measure accuracy")
    sub.add_argument("--out", type=Path, metavar="FILE", help="save the tree as JSON")
    sub.add_argument("--encoding", metavar="NAME", help="of a file that is not UTF-8, UTF-16 or Windows-1252")
    sub.add_argument("--sheet", metavar="NAME", help="of a workbook that has several")
    sub.set_defaults(text_column=None, spam_label=[])


def _growth(parser: Parser) -> None:
    group = parser.add_argument_group("the private tree")
    group.add_argument("--epsilon", type=float, help="default 1; every training spends it again")
    group.add_argument("--depth", type=int, help="default 3")
    group.add_argument("--score", choices=("gini", "max"), help="of a split (default gini)")
