"""`hushfilter classify`"""

import gc
import os
import sys
from argparse import Namespace

from hushfilter.schemas.errors import HushfilterError


def run(arguments: Namespace) -> None:
    if arguments.json and arguments.format not in (None, "jsonl"):
        raise HushfilterError(f"--json cannot go with --format {arguments.format}")
    # Loading the libraries is a third of the time for a million rows, so these come before it. Nothing here multiplies
    # matrices, yet idle BLAS threads spin. Rows hold no cycles, yet the collector would search them often.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(500_000)
    from hushfilter.commands.verdicts import write_verdicts

    write_verdicts(arguments, arguments.format or ("text" if sys.stdout.isatty() and not arguments.json else "jsonl"))
    # Python would search once more as it exits.
    gc.freeze()
