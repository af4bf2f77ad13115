"""The SMPP proxy's command."""

from hushfilter.usage.common import Commands, folder
from hushfilter.usage.operations import port


def add_to(commands: Commands) -> None:
    sub = commands.add("smpp", "smpp.run", "filter as an SMPP proxy between senders and the SMS centre", folder, port)
    group = sub.add_argument_group("in place of the settings under [smpp]")
    group.add_argument("--centre", metavar="HOST:PORT", help="the SMS centre")
    group.add_argument("--listen", metavar="HOST:PORT", help="where senders connect (default 127.0.0.1:2775)")
    group.add_argument("--enforce", action="store_true", default=None, help="refuse what the policy blocks")
    group.add_argument("--block-status", type=status, metavar="N", help="the status of a refusal, such as 0x45")


def status(text: str) -> int:
    return int(text, 16 if text.lower().startswith("0x") else 10)
