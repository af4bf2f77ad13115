"""The membership audit."""

from pathlib import Path

from hushfilter.usage.common import Commands, columns, json, privacy


def add_to(commands: Commands) -> None:
    summary = "test what a round's sum would show of the messages in a labelled file"
    sub = commands.add("audit", "audit.run", summary, json, privacy, columns)
    sub.add_argument("file", metavar="FILE")
    sub.add_argument("--federation", type=Path, metavar="FILE", help="take the settings from a federation file")
    sub.add_argument("--round-size", type=int, default=1000, metavar="N", help="messages in a round (default 1,000)")
    sub.add_argument("--carriers", type=int, metavar="N", help="carriers in a round (default 10, or all members)")
