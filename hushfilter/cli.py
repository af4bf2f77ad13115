"""The command line: parses arguments, runs one module of `commands`, and turns errors into sentences."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from hushfilter.schemas.errors import HushfilterError
from hushfilter.usage import audit, campaigns, files, members, operations, sensitivity, smpp, trials
from hushfilter.usage.common import Commands, Parser


def build_parser() -> Parser:
    parser = Parser(prog="hushfilter", description="An SMS spam filter that carriers train together, in private.")
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version")
    commands = Commands(parser)
    for group in (trials, files, members, operations, smpp, audit, campaigns, sensitivity):
        group.add_to(commands)
    return parser


class _Version(argparse.Action):
    def __call__(self, parser: Parser, *_: object, **__: object) -> None:
        print("hushfilter", import_module("importlib.metadata").version("hushfilter"))
        parser.exit()


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Nothing here multiplies large matrices, yet idle BLAS threads spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    module, function = arguments.target.split(".")
    try:
        getattr(import_module(f"hushfilter.commands.{module}"), function)(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # As with `| head`. Python would otherwise complain when it flushes on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (HushfilterError, OSError) as error:
        print(f"hushfilter: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
