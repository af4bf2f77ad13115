"""A Python of its own for a peer whose requirements clash with ours. It is built once, in the user's cache."""

import os
import subprocess
import sys
import venv
from pathlib import Path

from hushfilter.schemas.errors import HushfilterError


def python_with(name: str, *requirements: str) -> Path:
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "hushfilter" / name
    python, stamp, wanted = home / "bin" / "python", home / "installed", f"{requirements} {sys.version}"
    if not (python.exists() and stamp.exists() and stamp.read_text() == wanted):
        print(f"Installing {name} in {home}, once", file=sys.stderr)
        venv.create(home, clear=True, symlinks=True, with_pip=True)
        done = subprocess.run(
            [python, "-m", "pip", "install", "--quiet", *requirements], capture_output=True, text=True
        )
        if done.returncode:
            raise HushfilterError(f"{name} could not be installed: {done.stderr[-500:]}")
        stamp.write_text(wanted)
    return python
