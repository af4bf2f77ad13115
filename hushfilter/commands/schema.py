"""`hushfilter schema`"""

from argparse import Namespace

import msgspec

from hushfilter.agents.http_api import openapi
from hushfilter.commands.output import print_json
from hushfilter.schemas.federation import Card, Federation
from hushfilter.schemas.reports import Campaigns, Report
from hushfilter.schemas.settings import Settings
from hushfilter.schemas.traffic import (
    Case,
    CaseLabel,
    DeadLetter,
    Label,
    Message,
    Prediction,
    Switch,
    Verdict,
    one_or_array,
)

KINDS = {
    "message": one_or_array(Message),
    "label": one_or_array(Label),
    "verdict": one_or_array(Verdict),
    "case": one_or_array(Case),
    "case-label": one_or_array(CaseLabel),
    "prediction": one_or_array(Prediction),
    "report": one_or_array(Report),
    "campaigns": Campaigns,
    "switch": Switch,
    "dead-letter": DeadLetter,
    "settings": Settings,
    "federation": Federation,
    "card": Card,
}


def run(arguments: Namespace) -> None:
    print_json(openapi() if arguments.name == "openapi" else msgspec.json.schema(KINDS[arguments.name]))
