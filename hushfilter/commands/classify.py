"""`hushfilter classify`"""

import gc
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from hushfilter.schemas.errors import HushfilterError

#: Where SciPy is installed, numba imports this to see whether it could multiply matrices.
_SCIPY_BLAS = "scipy.linalg.cython_blas"


def run(arguments: Namespace) -> None:
    if arguments.json and arguments.format not in (None, "jsonl"):
        raise HushfilterError(f"--json cannot go with --format {arguments.format}")
    form = arguments.format or ("text" if sys.stdout.isatty() and not arguments.json else "jsonl")
    with _lean_process():
        from hushfilter.commands.verdicts import write_verdicts

        write_verdicts(arguments, form)


@contextmanager
def _lean_process() -> Iterator[None]:
    """Loading the libraries is a third of the time for a million rows, and much of that is never needed."""
    sys.modules.setdefault(_SCIPY_BLAS, None)  # type: ignore[arg-type]
    # Rows hold no cycles, yet the collector would search them often, and everything once more on exit.
    gc.set_threshold(500_000)
    try:
        yield
    finally:
        gc.freeze()
        if not sys.modules[_SCIPY_BLAS]:
            del sys.modules[_SCIPY_BLAS]
