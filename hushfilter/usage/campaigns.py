"""Campaign mining."""

from pathlib import Path

from hushfilter.usage.common import Commands, Parser, columns, folder, json
from hushfilter.usage.operations import port

_PRESETS = ("strong", "middle", "paper")


def add_to(commands: Commands) -> None:
    summary = "distort spam texts into reports that do not hold the text"
    sub = commands.add("report", "report.run", summary, json, _vocabulary, columns)
    sub.add_argument("file", nargs="?", default="-", metavar="FILE", help="texts, or reports to send again as they are")
    sub.add_argument("--preset", choices=_PRESETS, default="strong", help="default strong; paper is not anonymous")
    sub.add_argument("--to", type=Path, metavar="FOLDER", help="write to this carrier's reports topic, not the output")
    sub.add_argument("--kind", choices=("texts", "reports"), help="what FILE holds (default: judged from its start)")

    summary = "find campaigns in texts or distorted reports, or itemsets and rules in baskets"
    sub = commands.add("campaigns", "campaigns.run", summary, json, _vocabulary, _share, columns)
    sub.add_argument("file", nargs="?", default="-", metavar="FILE", help="default: standard input")
    sub.add_argument("--kind", choices=("texts", "reports", "baskets"), help="default: judged from the file's start")
    sub.add_argument("--preset", choices=_PRESETS, help="distort the texts first, to see what reports would show")
    sub.add_argument("--spam-only", action="store_true", help="of a labelled file, mine only the spam")
    group = sub.add_argument_group("baskets, one a line; any of these options says that FILE holds them")
    group.add_argument("--baskets", dest="kind", action="store_const", const="baskets", help="as --kind baskets")
    group.add_argument("--support", type=float, metavar="S", help="the least share of baskets (default 0.01)")
    group.add_argument("--confidence", type=float, metavar="C", help="the least for a rule (default 0.5)")
    group.add_argument("--max-size", type=int, metavar="K", help="the most items in a set (default: no limit)")
    group.add_argument("--keep", type=float, metavar="P", help="distort first, as MASK does: keep each bit by chance P")
    group.add_argument("--no-rules", action="store_true", help="give only the itemsets")

    sub = commands.add("miner", "miner.run", "run a carrier's campaign miner", folder, port, _vocabulary, _share)
    sub.add_argument("--preset", choices=_PRESETS, help="of the reports to accept (default strong)")
    sub.add_argument("--window-reports", type=int, metavar="N", help="mine the latest N reports (default 20,000)")
    sub.add_argument("--window-hours", type=float, metavar="H", help="and none older than this (default 168)")


def _vocabulary(parser: Parser) -> None:
    parser.add_argument("--vocabulary", metavar="FILE", help="public words, one a line, the commonest first")


def _share(parser: Parser) -> None:
    parser.add_argument("--share", type=float, metavar="S", help="the smallest campaign to seek (default 0.05)")
