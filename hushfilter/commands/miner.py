"""`hushfilter miner`: from a carrier's folder to a running miner."""

import logging
from argparse import Namespace
from contextlib import ExitStack

from hushfilter.agents.logs import log_as
from hushfilter.agents.miner import Miner
from hushfilter.agents.runner import Runner
from hushfilter.commands.options import checked
from hushfilter.commands.report_files import vocabulary_of
from hushfilter.commands.serve import expect, serve
from hushfilter.privacy.campaigns import reports_needed
from hushfilter.privacy.vocabulary import Vocabulary
from hushfilter.schemas.reports import PRESETS, Mining
from hushfilter.streams.home import Home

logger = logging.getLogger(__name__)


def miner_runner(home: Home, stack: ExitStack, vocabulary: Vocabulary, mining: Mining) -> Runner[Miner]:
    expect(home, aggregator=False)
    own = home.log(shared=False)
    return Runner(Miner(home.name, stack.enter_context(home.sole_store("miner")), vocabulary, mining), own=own)


def run(arguments: Namespace) -> None:
    home = Home(arguments.folder)
    mining = checked(Mining, **{name: getattr(arguments, name) for name in Mining.__struct_fields__})
    log_as(f"{home.name} miner")
    preset = PRESETS[mining.preset]
    needed = reports_needed(preset, mining.share)
    logger.log(
        logging.WARNING if needed > mining.window_reports else logging.INFO,
        f"each report spends epsilon {preset.epsilon:.2f}; a campaign of {mining.share:.2%} takes about "
        f"{needed:,} reports to find, and the window holds {mining.window_reports:,}",
    )
    with ExitStack() as stack:
        serve("miner", home, miner_runner(home, stack, vocabulary_of(arguments), mining), arguments.port)
