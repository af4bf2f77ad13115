"""The CPU of one secure round, summed over all members and the aggregator, beside Flower's SecAgg+.

Neither side has a network or a store, and neither hands the sum back to the members.
"""

import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.environment import python_with
from hushfilter.learning.features import MAX_FEATURES
from hushfilter.privacy.keys import digest
from hushfilter.privacy.ledger import advance
from hushfilter.privacy.local import LocalFederation
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.privacy import Privacy
from hushfilter.schemas.rounds import Closing

ENTRIES = 1 << 18
#: Flower, and the libraries in which its round spends its time. It cannot share our pycryptodome.
PINS = ("flwr==1.42.0", "pycryptodome==3.24.1", "cryptography==50.0.2", "numpy==2.5.5")


class SeparateMembers(LocalFederation):
    """Also does the work that a local round saves by living in one process."""

    def post(self, value: bytes | None) -> list[Closing]:
        """Every member reads and checks every record for itself."""
        for member in self.members:
            advance(member.channel, self.ledger, member.channel.read(value))
        return super().post(value)

    def deliver(self, chunks: Sequence[bytes]) -> bytes:
        """The aggregator hashes each vector, to compare it with its header."""
        vector = super().deliver(chunks)
        digest(b"vector", vector)
        return vector


def ours(deltas: np.ndarray, privacy: Privacy, repeats: int) -> float:
    federation, best = SeparateMembers(len(deltas), privacy, None, "benchmark", MAX_FEATURES), float("inf")
    for _ in range(repeats):
        start = time.process_time()
        model = federation.pool(list(deltas))
        best = min(best, time.process_time() - start)
        variance = np.mean((model.counts - deltas.sum(axis=0)) ** 2)
        if not np.isclose(variance, model.about.noise_variance, rtol=0.05, atol=0):
            raise HushfilterError("our sum is wrong")
    return best


def flower(deltas: np.ndarray, repeats: int) -> float:
    python, peer = python_with("flower", *PINS), Path(__file__).with_name("round_peer.py")
    with tempfile.NamedTemporaryFile(suffix=".npy") as file:
        np.save(file.name, deltas)
        done = subprocess.run([python, "-I", peer, file.name, str(repeats)], capture_output=True, text=True)
    if done.returncode:
        raise HushfilterError(f"Flower failed: {done.stderr[-500:]}")
    return float(done.stdout)


def measure(members: int, turns: int, repeats: int) -> dict[str, float]:
    """The two sides take turns, and each one's cheapest round counts."""
    deltas = np.random.default_rng(0).poisson(0.1, (members, ENTRIES))
    exact, noisy = Privacy(exact=True), Privacy()
    runs = [(ours(deltas, exact, repeats), ours(deltas, noisy, repeats), flower(deltas, repeats)) for _ in range(turns)]
    plain, with_noise, peer = map(min, zip(*runs, strict=True))
    return {
        "ratio": round(peer / plain, 2),
        "cpu_seconds": round(plain, 3),
        "cpu_seconds_with_noise": round(with_noise, 3),
        "flower_cpu_seconds": round(peer, 3),
    }


def run(quick: bool) -> dict[str, object]:
    """`ratio` is for ten members."""
    ten, fifty = measure(10, 2 if quick else 5, 3), measure(50, 1 if quick else 3, 1)
    return {"ratio": ten["ratio"], "entries": ENTRIES, "peer": PINS[0], "10_members": ten, "50_members": fifty}
