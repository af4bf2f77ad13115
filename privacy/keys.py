"""A member's keys. All derive from one 32-byte secret, each under its own label.

A round checks a signature for every record and derives a key for every peer. libsodium and OpenSSL do those several
times as fast as pycryptodome, which checks keys, seals seeds and locks bookmarks.
"""

import hashlib
import secrets
from contextlib import suppress
from functools import lru_cache
from typing import Self

from Crypto.Cipher import AES
from Crypto.Cipher._mode_gcm import GcmMode
from Crypto.Protocol import DH, HPKE
from Crypto.PublicKey.ECC import EccKey
from Crypto.Signature import eddsa
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from nacl.exceptions import BadSignatureError
from nacl.signing import SigningKey, VerifyKey

from hushfilter.schemas.errors import RejectedError
from hushfilter.schemas.federation import Card, KeyFile

DOMAIN = b"hushfilter/1/"
AEAD = HPKE.AEAD.AES256_GCM


def digest(label: bytes, data: bytes) -> bytes:
    hasher = hashlib.sha256(DOMAIN + label + b"\0")
    hasher.update(data)
    return hasher.digest()


def derive(secret: bytes, label: bytes, context: bytes = b"") -> bytes:
    return HKDF(SHA256(), 32, None, DOMAIN + label + b"\0" + context).derive(secret)


def exchange_key(encoded: bytes) -> EccKey:
    """An X25519 public key. Points of small order, which would fix the agreed secret, are refused."""
    try:
        return DH.import_x25519_public_key(encoded)
    except ValueError as error:
        raise RejectedError("its X25519 key is not valid") from error


@lru_cache(maxsize=512)
def _verifiers(signing_key: bytes) -> tuple[VerifyKey, eddsa.EdDSASigScheme]:
    return VerifyKey(signing_key), eddsa.new(eddsa.import_public_key(signing_key), "rfc8032")


def verifies(card: Card, message: bytes, signature: bytes) -> bool:
    """By RFC 8032's cofactored equation. libsodium's has no cofactor: it implies ours, but refuses a little more."""
    with suppress(ValueError):
        plain, cofactored = _verifiers(card.signing)
        try:
            plain.verify(message, signature)
        except BadSignatureError:
            cofactored.verify(message, signature)
        return True
    return False


def seal(card: Card, seed: bytes, context: bytes) -> bytes:
    cipher = HPKE.new(receiver_key=exchange_key(card.sealing), aead_id=AEAD, info=DOMAIN + b"reveal")
    return cipher.enc + cipher.seal(seed, context)


class Identity:
    """One generation of a member's keys."""

    def __init__(self, name: str, secret: bytes) -> None:
        self._secret = secret
        self._signer = SigningKey(derive(secret, b"signing"))
        self._sealing = DH.import_x25519_private_key(derive(secret, b"sealing"))
        sealing = self._sealing.public_key().export_key(format="raw")
        self.card = Card(name, bytes(self._signer.verify_key), sealing)

    def sign(self, message: bytes) -> bytes:
        return self._signer.sign(message).signature

    def unseal(self, sealed: bytes, context: bytes) -> bytes | None:
        try:
            cipher = HPKE.new(receiver_key=self._sealing, aead_id=AEAD, enc=sealed[:32], info=DOMAIN + b"reveal")
            return cipher.unseal(sealed[32:], context)
        except ValueError:
            return None

    def seed(self, roster: bytes, nonce: bytes) -> bytes:
        """The self mask's seed. It is derived, never stored, so that any restored copy can reveal it."""
        return derive(self._secret, b"seed", roster + nonce)

    def lock_bookmark(self, roster: bytes, nonce: bytes, offset: int) -> bytes:
        locked, tag = self._bookmark_cipher(roster, nonce).encrypt_and_digest(offset.to_bytes(8, "big"))
        return locked + tag

    def unlock_bookmark(self, roster: bytes, nonce: bytes, bookmark: bytes) -> int | None:
        try:
            offset = self._bookmark_cipher(roster, nonce).decrypt_and_verify(bookmark[:8], bookmark[8:])
        except ValueError:
            return None
        return int.from_bytes(offset, "big")

    def _bookmark_cipher(self, roster: bytes, nonce: bytes) -> GcmMode:
        # The key is new for every nonce, so GCM's own nonce can be constant.
        return AES.new(derive(self._secret, b"bookmark", roster + nonce), AES.MODE_GCM, nonce=bytes(12))


class Keyring:
    """Every generation of a member's keys, newest first."""

    def __init__(self, file: KeyFile) -> None:
        self.file = file
        self.name = file.name
        self.identities = [Identity(file.name, secret) for secret in file.secrets]
        self.card = self.identities[0].card

    @classmethod
    def generate(cls, name: str, older: tuple[bytes, ...] = ()) -> Self:
        return cls(KeyFile(name=name, secrets=(secrets.token_bytes(32), *older)))

    def holding(self, card: Card | None) -> Identity | None:
        return next((identity for identity in self.identities if identity.card == card), None)
