"""The models that a party has approved, kept so that an operator can go back to one."""

from collections.abc import Sequence

from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.rounds import Approval, Report
from hushfilter.streams.store import Store, pack

#: A span in milliseconds, and for how many of the latest such spans the first model stays.
KEPT = ((1, 10), (3_600_000, 48), (86_400_000, 30))


class Shelf:
    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, approval: Approval) -> None:
        self._store.all("DELETE FROM approvals WHERE name = ?", approval.report.name)
        row = approval.report.built_ms, approval.report.name, pack(approval.report), pack(approval)
        self._store.all("INSERT OR REPLACE INTO approvals VALUES (?, ?, ?, ?)", *row)
        times = [built_ms for (built_ms,) in self._store.all("SELECT built FROM approvals ORDER BY built DESC")]
        kept = {each for span, most in KEPT for each in list({ms // span: ms for ms in times}.values())[:most]}
        query = "DELETE FROM approvals WHERE built = ? AND name IS NOT ?"
        self._store.many(query, [(built_ms, self.pinned) for built_ms in times if built_ms not in kept])

    def reports(self) -> Sequence[Report]:
        """Newest first."""
        rows = self._store.all("SELECT report FROM approvals ORDER BY built DESC")
        return [self._store.unpack(value, Report) for (value,) in rows]

    def get(self, name: str) -> Approval:
        value = self._store.one("SELECT value FROM approvals WHERE name = ?", name)
        if value is None:
            raise HushfilterError(f"there is no model named {name}: `hushfilter models` lists them")
        approval: Approval = self._store.unpack(value, Approval)
        return approval

    @property
    def pinned(self) -> str | None:
        return self._store.get("pin", str | None, None)

    def pin(self, name: str | None) -> None:
        with self._store.transaction():
            if name is not None:
                self.get(name)
            self._store.put("pin", name)
