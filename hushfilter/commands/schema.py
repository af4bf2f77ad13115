"""`hushfilter schema`"""

from argparse import Namespace

import msgspec

from hushfilter.commands.output import print_json
from hushfilter.schemas.federation import Card, Federation
from hushfilter.schemas.settings import Settings
from hushfilter.schemas.traffic import DeadLetter, Label, Message, Verdict

KINDS = {
    "message": Message | list[Message],
    "label": Label | list[Label],
    "verdict": Verdict | list[Verdict],
    "dead-letter": DeadLetter,
    "settings": Settings,
    "federation": Federation,
    "card": Card,
}


def run(arguments: Namespace) -> None:
    print_json(msgspec.json.schema(KINDS[arguments.name]))
