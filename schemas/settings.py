"""One member's own settings. Paths in them are relative to the member's folder."""

import ipaddress
from typing import Annotated, Literal
from urllib.parse import urlsplit

from msgspec import Meta, Struct

from hushfilter.schemas.federation import Name
from hushfilter.schemas.topics import Topic

Prefix = Annotated[str, Meta(pattern=r"^[A-Za-z0-9._-]*(?!\n)$", max_length=200)]


class Section(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    pass


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def host_and_port(address: str) -> tuple[str, int]:
    try:
        parts = urlsplit(f"//{address.strip()}")
        if parts.hostname and parts.port is not None and not parts.path:
            return parts.hostname, parts.port
    except ValueError:
        pass
    raise ValueError(f"{address!r} is not HOST:PORT")


class Tls(Section, frozen=True):
    #: Without it, the system's authorities are trusted.
    ca_file: str | None = None
    cert_file: str | None = None
    key_file: str | None = None


class Sasl(Section, frozen=True):
    username: str
    password_file: str
    mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = "SCRAM-SHA-512"


class Cluster(Section, frozen=True):
    #: HOST:PORT, or several with commas between them.
    kafka: str | None = None
    #: Or else the SQLite file that serves as the log.
    embedded: str | None = None
    prefix: Prefix = "hushfilter."
    tls: Tls | None = None
    sasl: Sasl | None = None
    #: Speak without TLS to a broker that is not on loopback.
    allow_plaintext: bool = False

    def __post_init__(self) -> None:
        if (self.kafka is None) == (self.embedded is None):
            raise ValueError("give either `kafka` or `embedded`")
        for address in self.brokers:
            self.check_host(host_and_port(address)[0])

    @property
    def brokers(self) -> list[str]:
        return [] if self.kafka is None else [address.strip() for address in self.kafka.split(",")]

    def check_host(self, host: str) -> None:
        if self.tls is None and not self.allow_plaintext and not is_loopback(host):
            raise ValueError(f"the broker {host} is not on loopback: set `tls`, or `allow_plaintext = true`")

    def name(self, topic: Topic) -> str:
        return self.prefix + topic.value.suffix

    @property
    def group(self) -> str:
        """The consumer group of a carrier's filters."""
        return self.prefix + "filters"


class Settings(Section, frozen=True, kw_only=True):
    version: Literal[1]
    name: Name
    federation: str = "federation.toml"
    key_file: str = "secret.key"
    state_dir: str = "state"
    #: The federation's cluster. A host that runs only filters needs none.
    shared: Cluster | None = None
    #: The carrier's own cluster. The aggregator needs none.
    own: Cluster | None = None
