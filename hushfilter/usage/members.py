"""Commands that set up one member of a real federation."""

from functools import partial
from pathlib import Path

from hushfilter.usage.common import Commands, Parser, folder, json, privacy, profile, schedule


def add_to(commands: Commands) -> None:
    _keys(Commands(commands.add("keys", "", "make a member's folder and keys, show its card, or rotate its keys")))
    _federation(Commands(commands.add("federation", "", "create, show or edit the federation file")))

    summary = "create a member's topics: the shared ones for the aggregator, else its own"
    sub = commands.add("topics", "topics.run", summary, folder)
    sub.add_argument("--partitions", type=int, default=6, metavar="N", help="of messages and verdicts (default 6)")

    summary = "print or apply the least ACLs: of the shared cluster for the aggregator, else of the carrier's own"
    sub = commands.add("acls", "acls.run", summary, folder, json)
    sub.add_argument("--apply", action="store_true", help="change the cluster, logged in as the folder's settings say")
    sub.add_argument("--revoke", metavar="MEMBER", help="take this member's ACLs away instead")
    sub.add_argument("--principal", default="User:{user}", metavar="FORM", help="default User:{user}")
    sub.add_argument("--rename", action="append", default=[], metavar="USER=NAME", help="such as acme-party=svc17")


def _keys(commands: Commands) -> None:
    clusters = partial(_cluster, "shared", "the federation's cluster"), partial(_cluster, "own", "a carrier's cluster")
    sub = commands.add("new", "keys.new", "make a member's settings, secret key and public card", folder, json)
    sub.add_argument("--name", required=True, help="the carrier's name in the federation, or `aggregator`")
    for add in clusters:
        add(sub)
    sub = commands.add("show", "keys.show", "print the fingerprint of a card, to compare with its owner", json)
    sub.add_argument("card", type=Path, metavar="CARD", help="a card, or a member's folder")
    commands.add("rotate", "keys.rotate", "make new keys and a new card; the older keys stay", folder, json)


def _cluster(side: str, title: str, parser: Parser) -> None:
    add = parser.add_argument_group(title).add_argument
    add(f"--{side}-kafka", metavar="HOST:PORT", help="one broker, or several with commas")
    add(f"--{side}-embedded", type=Path, metavar="FILE", help="or else the embedded log, on one machine")
    add(f"--{side}-prefix", metavar="TEXT", help="of every topic's name (default hushfilter.)")
    add(f"--{side}-tls", action="store_true", help="use TLS; each of the next three implies it")
    add(f"--{side}-ca-file", type=Path, metavar="PEM", help="who vouches for the brokers (default: the system's list)")
    add(f"--{side}-cert-file", type=Path, metavar="PEM", help="a client certificate")
    add(f"--{side}-key-file", type=Path, metavar="PEM", help="its key, unless it is in the same file")
    add(f"--{side}-username", metavar="NAME", help="log in with SASL")
    add(f"--{side}-password-file", type=Path, metavar="FILE", help="holds the password, on one line")
    add(f"--{side}-mechanism", choices=["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"], help="default SCRAM-SHA-512")
    add(f"--{side}-allow-plaintext", action="store_true", help="speak without TLS to a broker off loopback")


def _federation(commands: Commands) -> None:
    summary = "write a federation file from the cards of the aggregator and the carriers"
    sub = commands.add("create", "federation.create", summary, _file, _cards, json, schedule, privacy, profile)
    sub.add_argument("--name", required=True, help="one that no earlier federation of these members had")
    commands.add("show", "federation.show", "print the terms and every fingerprint", _file, json)
    commands.add("add", "federation.add", "add carriers", _file, _cards, json)
    sub = commands.add("remove", "federation.remove", "remove carriers", _file, json)
    sub.add_argument("names", nargs="+", metavar="NAME")
    commands.add("replace", "federation.replace", "give carriers or the aggregator new cards", _file, _cards, json)


def _file(parser: Parser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="the federation file")


def _cards(parser: Parser) -> None:
    parser.add_argument("cards", type=Path, nargs="+", metavar="CARD", help="a member's card.toml")
