"""Runs the modules of this package that have a function `run(quick: bool) -> dict`."""

import argparse
import ast
import json
import sys
from importlib import import_module
from pathlib import Path

from rich.console import Console

from hushfilter.schemas.errors import HushfilterError


def names() -> list[str]:
    """Reads the source, since importing every benchmark would import every peer."""
    return [
        path.stem
        for path in sorted(Path(__file__).parent.glob("*.py"))
        if any(isinstance(node, ast.FunctionDef) and node.name == "run" for node in ast.parse(path.read_bytes()).body)
    ]


def main() -> int:
    known = names()
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Measure hushfilter beside its peers.")
    parser.add_argument("name", choices=[*known, "all"])
    parser.add_argument("--quick", action="store_true", help="a smaller run, under 45 seconds for each benchmark")
    parser.add_argument("--json", action="store_true", help="print one JSON object and nothing else")
    args = parser.parse_args()

    results, failed = {}, False
    for name in known if args.name == "all" else [args.name]:
        try:
            results[name] = import_module(f"benchmarks.{name}").run(args.quick)
        except HushfilterError as error:
            print(f"{name}: {error}", file=sys.stderr)
            failed = True
            continue
        if not args.json:
            Console().rule(name)
            Console().print_json(data=results[name])
    if args.json and results:
        print(json.dumps(results if args.name == "all" else results[args.name]))
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
