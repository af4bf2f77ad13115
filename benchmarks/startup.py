"""Wall time from starting the command to its help, and to its first verdict."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import hushfilter
from hushfilter import HushfilterError, train


def seconds(arguments: list[object], folder: Path, environment: dict[str, str], expected: str, repeats: int) -> float:
    taken = []
    for _ in range(repeats):
        start = time.perf_counter()
        done = subprocess.run(
            list(map(str, arguments)), input="free prize\n", capture_output=True, text=True, cwd=folder, env=environment
        )
        taken.append(time.perf_counter() - start)
        if done.returncode or expected not in done.stdout:
            raise HushfilterError(f"{arguments} failed: {done.stderr[-500:]}")
    return round(statistics.median(taken), 2)


def run(quick: bool) -> dict[str, float]:
    """A copy of the package stands for a new install. It is made read-only before anything has been compiled."""
    repeats = 3 if quick else 15
    with tempfile.TemporaryDirectory() as name:
        folder, results = Path(name), {}
        train([(["free prize", "see you"] * 50, [True, False] * 50)] * 3).save(folder / "model")
        # Root ignores permissions until it gives up this capability.
        obedient = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.getuid() == 0 else []
        command = [*obedient, sys.executable, "-m", "hushfilter"]
        classify = [*command, "classify", "--model", folder / "model"]
        for kind in ("writable", "read_only"):
            site, environment = folder / kind, {"PATH": os.environ["PATH"], "HOME": str(folder / f"{kind}.home")}
            shutil.copytree(Path(hushfilter.__file__).parent, site / "hushfilter", ignore=lambda *_: ["__pycache__"])
            subprocess.run([sys.executable, "-m", "compileall", "-q", site], check=True)
            if kind == "read_only":
                subprocess.run(["chmod", "-R", "a-w", site], check=True)
            results[f"{kind}_compiling"] = seconds(classify, site, environment, '"spam"', 1)
            results[f"{kind}_first_verdict"] = seconds(classify, site, environment, '"spam"', repeats)
            results[f"{kind}_help"] = seconds([*command, "--help"], site, environment, "usage", repeats)
            if any(site.rglob("*.nbi")) == (kind == "read_only"):
                raise HushfilterError(f"the {kind} copy did not cache its kernels where such an install would")
    return results
