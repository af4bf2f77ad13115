"""Commands that set up one member of a real federation."""

from hushfilter.usage.common import Commands, folder


def add_to(commands: Commands) -> None:
    summary = "create a member's topics: the shared ones for the aggregator, else its own"
    sub = commands.add("topics", "topics.run", summary, folder)
    sub.add_argument("--partitions", type=int, default=6, metavar="N", help="of messages and verdicts (default 6)")
