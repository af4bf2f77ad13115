"""An owner-only SQLite file with a format version, whose failures come out as plain sentences."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hushfilter.schemas.errors import HushfilterError

VERSION = 1


class Database:
    def __init__(self, path: Path | None, schema: str) -> None:
        """With no path the database lives in memory."""
        self.path = path
        if path is not None:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not path.exists():
                path.touch(mode=0o600)
        with self._explained():
            self.connection = sqlite3.connect(path or ":memory:", isolation_level=None, timeout=30)
            if self.one("PRAGMA user_version") not in (0, VERSION):
                raise HushfilterError(f"{path} is not in format version {VERSION}: upgrade hushfilter")
            self.connection.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA cache_size = -65536;"
                f"BEGIN IMMEDIATE; {schema}; PRAGMA user_version = {VERSION}; COMMIT"
            )

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._explained(), self.connection:
            self.connection.execute("BEGIN IMMEDIATE")
            yield

    def all(self, query: str, *parameters: object) -> list[Any]:
        with self._explained():
            return self.connection.execute(query, parameters).fetchall()

    def each(self, query: str, *parameters: object) -> Iterator[Any]:
        with self._explained():
            yield from self.connection.execute(query, parameters)

    def one(self, query: str, *parameters: object) -> Any:
        """The first column of the first row, or None."""
        rows = self.all(query, *parameters)
        return rows[0][0] if rows else None

    def many(self, query: str, rows: Iterable[Sequence[object]]) -> None:
        with self._explained():
            self.connection.executemany(query, rows)

    def damaged(self, detail: object) -> HushfilterError:
        return HushfilterError(f"{self.path} is damaged ({detail}): restore it from a backup, or move it away")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
                raise self.damaged(getattr(error, "sqlite_errorname", "unreadable text")) from error
            hint = ": is the disk full?" if code == sqlite3.SQLITE_IOERR else ""
            raise HushfilterError(f"cannot use {self.path}: {error}{hint}") from error
