"""The masked vectors that the aggregator holds, from their first chunk until their round is settled."""

from collections.abc import Collection

from hushfilter.privacy.keys import digest
from hushfilter.privacy.masks import WORD
from hushfilter.schemas.errors import RejectedError
from hushfilter.schemas.rounds import CHUNK_BYTES, Chunk
from hushfilter.streams.store import Store


class Vault:
    def __init__(self, store: Store, entries: int) -> None:
        self._store = store
        self._vector_bytes = (entries + 1) * WORD.itemsize
        self._checked: dict[tuple[int, str], bytes] = {}

    def add(self, sender: str, chunk: Chunk) -> None:
        if not chunk.words or len(chunk.words) != min(CHUNK_BYTES, self._vector_bytes - chunk.index * CHUNK_BYTES):
            raise RejectedError("it is not a piece of a vector of the agreed length")
        self._store.all(
            "INSERT OR IGNORE INTO chunks VALUES (?, ?, ?, ?)", chunk.round, sender, chunk.index, chunk.words
        )

    def holds(self, round_: int, sender: str, vector_hash: bytes) -> bool:
        if (round_, sender) not in self._checked:
            query = "SELECT sum(length(words)) FROM chunks WHERE round = ? AND sender = ?"
            if self._store.one(query, round_, sender) != self._vector_bytes:
                return False
            self._checked[round_, sender] = digest(b"vector", self.vector(round_, sender))
        return self._checked[round_, sender] == vector_hash

    def vector(self, round_: int, sender: str) -> bytes:
        query = "SELECT words FROM chunks WHERE round = ? AND sender = ? ORDER BY place"
        return b"".join(words for (words,) in self._store.all(query, round_, sender))

    def discard(self, before: int, keep: Collection[int]) -> None:
        for (round_,) in self._store.all("SELECT DISTINCT round FROM chunks WHERE round < ?", before):
            if round_ not in keep:
                self._store.all("DELETE FROM chunks WHERE round = ?", round_)
        self._checked = {key: found for key, found in self._checked.items() if key[0] >= before or key[0] in keep}
