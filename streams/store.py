"""An agent's state. A position is stored in the same transaction as everything that was derived from it."""

import zlib
from pathlib import Path
from typing import Any

import msgspec

from hushfilter.schemas.errors import HushfilterError
from hushfilter.streams.database import Database

SCHEMA = """
CREATE TABLE IF NOT EXISTS state (key TEXT PRIMARY KEY, value BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS labels (serial INTEGER PRIMARY KEY, value BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS approvals (built INTEGER PRIMARY KEY, name TEXT, report BLOB, value BLOB);
CREATE TABLE IF NOT EXISTS journal (end INTEGER PRIMARY KEY, gain INTEGER NOT NULL, value BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS chunks (
    round INTEGER, sender TEXT, place INTEGER, words BLOB NOT NULL, PRIMARY KEY (round, sender, place)
);
CREATE TABLE IF NOT EXISTS sums (round INTEGER PRIMARY KEY, value BLOB NOT NULL)
"""

_encode = msgspec.msgpack.Encoder().encode


def pack(value: object) -> bytes:
    """MessagePack behind a CRC-32, because SQLite does not notice a changed byte inside a value."""
    packed = _encode(value)
    return zlib.crc32(packed).to_bytes(4, "big") + packed


class Store(Database):
    def __init__(self, path: Path | None) -> None:
        super().__init__(path, SCHEMA)

    def claim(self, owner: str) -> None:
        """Refuse a file that is damaged, or that holds the state of anyone but `owner`."""
        if self.one("PRAGMA integrity_check(1)") != "ok":
            raise self.damaged("it fails SQLite's integrity check")
        with self.transaction():
            found = self.get("owner", str, owner)
            if found != owner:
                raise HushfilterError(f"{self.path} holds the state of {found}, not of {owner}")
            self.put("owner", owner)

    def get[T](self, key: str, kind: Any, default: T) -> T:
        value = self.one("SELECT value FROM state WHERE key = ?", key)
        found: T = default if value is None else self.unpack(value, kind)
        return found

    def put(self, key: str, value: object) -> None:
        self.all("INSERT OR REPLACE INTO state VALUES (?, ?)", key, pack(value))

    def unpack(self, value: object, kind: Any) -> Any:
        if not isinstance(value, bytes) or zlib.crc32(value[4:]).to_bytes(4, "big") != value[:4]:
            raise self.damaged("a value's checksum does not match")
        return msgspec.msgpack.decode(value[4:], type=kind)
