"""What some tests need beyond the package. Without it they skip with a reason, and in CI they fail."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("HUSHFILTER_DATA", ROOT.parent / "shared" / "data"))


def missing(what):
    if os.environ.get("CI"):
        pytest.fail(f"{what} is missing")
    pytest.skip(f"{what} is missing")


def corpus(name):
    if not (DATA / name).exists():
        missing(f"the corpus {name} (set HUSHFILTER_DATA to its folder)")
    return DATA / name


def program(name):
    return shutil.which(name) or missing(f"the program {name}")
