"""GSSP on whole vectors, modulo 2^32.

GSSP splits a value into t + 1 additive shares and hands t of them to peers. Here two peers expand the share that
passes between them from a key that they agree, so it never travels: one adds it and the other subtracts it.
"""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from numpy.typing import NDArray

from hushfilter.privacy.keys import derive
from hushfilter.schemas.errors import RejectedError

WORD = np.dtype("<u4")
Words = NDArray[np.uint32]
#: Streams are made in pieces that stay in the processor's cache.
_PIECE_WORDS = 1 << 14


def peers(roster: Sequence[str], name: str, t: int | None) -> list[str]:
    """With whom `name` shares masks: t/2 neighbours each way round the sorted roster.

    No fewer than t colluders can cut that ring. Peers picked at random could leave the honest members in groups
    whose separate sums would show.
    """
    ring = sorted(roster)
    if t is None or t >= len(ring) - 1:
        return [other for other in ring if other != name]
    place = ring.index(name)
    return [ring[(place + step) % len(ring)] for step in range(-t // 2, t // 2 + 1) if step]


def pair_key(private: X25519PrivateKey, roster: bytes, keys: Mapping[str, bytes], name: str, peer: str) -> bytes:
    low, high = sorted((name, peer))
    context = roster + keys[low] + keys[high] + f"{low} {high}".encode()
    try:
        agreed = private.exchange(X25519PublicKey.from_public_bytes(keys[peer]))
    except ValueError as error:
        # The ledger refuses such a key in a Join, but a checkpoint can bring one.
        raise RejectedError(f"the X25519 key of {peer} is not valid") from error
    return derive(agreed, b"pair", context)


def add_streams(words: Words, plus: Iterable[bytes] = (), minus: Iterable[bytes] = ()) -> None:
    """Add or subtract, in place, the AES-256-CTR stream of each key."""
    ciphers = [
        (Cipher(algorithms.AES256(key), modes.CTR(bytes(16))).encryptor(), operation)
        for keys, operation in ((plus, np.add), (minus, np.subtract))
        for key in keys
    ]
    for start in range(0, len(words), _PIECE_WORDS):
        piece = words[start : start + _PIECE_WORDS]
        zeros, buffer = bytes(piece.nbytes), bytearray(piece.nbytes)
        stream = np.frombuffer(buffer, WORD)
        for cipher, operation in ciphers:
            cipher.update_into(zeros, buffer)
            operation(piece, stream, out=piece)


def to_words(values: NDArray[np.int64], roster: bytes) -> Words:
    """The values modulo 2^32, then a checksum that is linear, so that the checksums add up with the values."""
    words = np.empty(values.size + 1, WORD)
    words[:-1] = values.ravel()
    words[-1] = _checksum(words[:-1], roster)
    return words


def from_words(words: Words, roster: bytes) -> NDArray[np.int64]:
    if words[-1] != _checksum(words[:-1], roster):
        raise RejectedError("the sum's checksum does not match")
    return words[:-1].view("<i4").astype(np.int64)


def _checksum(words: Words, roster: bytes) -> np.uint32:
    weights = np.zeros_like(words)
    add_streams(weights, [derive(roster, b"checksum")])
    # Odd weights are invertible modulo 2^32, so no change to a single word goes unseen.
    weights |= 1
    weights *= words
    return np.uint32(weights.sum(dtype=WORD))
