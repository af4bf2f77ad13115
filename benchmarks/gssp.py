"""The paper's protocol, taken literally, beside our round on the same counts.

The literal form runs one secure sum for each count. Every share travels on its own, under AES-256 and HMAC-SHA256.
It is written from the founding paper's account of GSSP, whose own paper was not available. Its channels are keyed
before the clock starts, while our time includes key agreement and signatures.
"""

import hmac
import secrets
import time
from collections.abc import Sequence
from itertools import permutations

import numpy as np
from Crypto.Cipher import AES

from benchmarks.corpora import split
from hushfilter import HushfilterError, paper_dictionary
from hushfilter.api import count_items
from hushfilter.commands.paper import CARRIERS, PAPER_SECONDS, timed_round

MODULUS = 1 << 32


class Channel:
    """One direction between two carriers. As in TLS, it is keyed once and its records are numbered."""

    def __init__(self) -> None:
        key, self._mac_key, self._number = secrets.token_bytes(32), secrets.token_bytes(32), 0
        self._sender, self._receiver = (AES.new(key, AES.MODE_CTR, nonce=b"") for _ in range(2))

    def carry(self, value: int) -> int:
        self._number += 1
        sealed = self._sender.encrypt(value.to_bytes(4))
        record = self._number.to_bytes(8) + sealed
        tag = hmac.digest(self._mac_key, record, "sha256")
        # From here on it is the receiver's work.
        if not hmac.compare_digest(tag, hmac.digest(self._mac_key, record, "sha256")):
            raise HushfilterError("a share was forged")
        return int.from_bytes(self._receiver.decrypt(sealed))


def secure_sum(values: Sequence[int], t: int, channels: dict[tuple[int, int], Channel]) -> int:
    """Each carrier splits its value into t + 1 shares and gives t away. All then tell the first what they hold."""
    held = list(values)
    for carrier in range(len(values)):
        for step in range(1, t + 1):
            peer, share = (carrier + step) % len(values), secrets.randbits(32)
            held[carrier] -= share
            held[peer] += channels[carrier, peer].carry(share)
    told = (channels[carrier, 0].carry(held[carrier] % MODULUS) for carrier in range(1, len(values)))
    return (held[0] + sum(told)) % MODULUS


def literal_round(counts: Sequence[np.ndarray], t: int) -> tuple[np.ndarray, float]:
    """The pooled counts, and the CPU-seconds of the average carrier."""
    channels = {pair: Channel() for pair in permutations(range(len(counts)), 2)}
    values = np.reshape(counts, (len(counts), -1)).T.tolist()
    start = time.process_time()
    sums = [secure_sum(each, t, channels) for each in values]
    return np.reshape(sums, counts[0].shape), (time.process_time() - start) / len(counts)


def run(quick: bool) -> dict:
    dictionary, (texts, spam), runs = paper_dictionary(), split("uci", 0)[0], []
    counts = [count_items(dictionary, texts[hand::CARRIERS], spam[hand::CARRIERS]) for hand in range(CARRIERS)]
    for t in (2, 8) if quick else PAPER_SECONDS:
        model, ours = timed_round(counts, dictionary, t)
        sums, literal = literal_round(counts, t)
        if not np.array_equal(sums, model.counts):
            raise HushfilterError("the two protocols gave different sums")
        runs.append({"t": t, "seconds_a_carrier": ours, "literal_seconds_a_carrier": literal, "ratio": literal / ours})
    return {"ratio": min(each["ratio"] for each in runs), "sums": counts[0].size, "runs": runs}
