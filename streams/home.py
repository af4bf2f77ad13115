"""A member's folder: its settings, its keys, the federation file and its state."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Self

from hushfilter.privacy.keys import Keyring
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.federation import AGGREGATOR, Federation, KeyFile
from hushfilter.schemas.settings import Cluster, Settings
from hushfilter.streams.clusters import open_log
from hushfilter.streams.disk import read_toml, write_toml
from hushfilter.streams.log import Log
from hushfilter.streams.store import Store

SETTINGS_FILE = "settings.toml"
CARD_FILE = "card.toml"
ENVIRONMENT_PREFIX = "HUSHFILTER_"


def _overrides() -> dict[tuple[str, ...], str]:
    """HUSHFILTER_OWN__KAFKA sets `kafka` under `[own]`."""
    return {
        tuple(name.removeprefix(ENVIRONMENT_PREFIX).lower().split("__")): value
        for name, value in os.environ.items()
        if name.startswith(ENVIRONMENT_PREFIX) and name != "HUSHFILTER_DATA"
    }


class Home:
    def __init__(self, folder: Path) -> None:
        if not (folder / SETTINGS_FILE).is_file():
            raise HushfilterError(f"{folder} has no {SETTINGS_FILE}: give a member's folder, such as trial/carrier-1")
        self.folder = folder
        self.settings = read_toml(folder / SETTINGS_FILE, Settings, _overrides())
        self.name = self.settings.name
        self.is_aggregator = self.name == AGGREGATOR

    @classmethod
    def create(cls, folder: Path, settings: Settings, keyring: Keyring) -> Self:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_toml(folder / SETTINGS_FILE, settings)
        home = cls(folder)
        home.write_keys(keyring)
        return home

    def write_keys(self, keyring: Keyring) -> None:
        write_toml(self.folder / self.settings.key_file, keyring.file, private=True)
        write_toml(self.folder / CARD_FILE, keyring.card)

    @cached_property
    def federation(self) -> Federation:
        return read_toml(self.folder / self.settings.federation, Federation)

    @cached_property
    def keyring(self) -> Keyring:
        path = self.folder / self.settings.key_file
        keys = read_toml(path, KeyFile)
        if path.stat().st_mode & 0o077:
            raise HushfilterError(f"others can read {path}: run `chmod 600` on it")
        if keys.name != self.name:
            raise HushfilterError(f"{path} holds the keys of {keys.name}, not of {self.name}")
        return Keyring(keys)

    def cluster(self, *, shared: bool) -> Cluster:
        cluster = self.settings.shared if shared else self.settings.own
        if cluster is None:
            raise HushfilterError(f"{self.folder / SETTINGS_FILE} has no [{'shared' if shared else 'own'}] cluster")
        return cluster

    def log(self, *, shared: bool) -> Log:
        return open_log(self.cluster(shared=shared), self.folder)

    def state_path(self, role: str) -> Path:
        return self.folder / self.settings.state_dir / f"{role}.sqlite"

    @contextmanager
    def sole_store(self, role: str) -> Iterator[Store]:
        """A store that no other running agent has open."""
        store = Store(self.state_path(role))
        with self.state_path(role).with_suffix(".lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise HushfilterError(f"another {role} is running on {store.path}") from None
            try:
                yield store
            finally:
                store.connection.close()
