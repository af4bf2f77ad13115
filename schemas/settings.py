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


class Learning(Section, frozen=True):
    #: The share of spam in the carrier's traffic. Without it, the share among the labels is taken.
    spam_prior: Annotated[float, Meta(gt=0, lt=1)] | None = None
    #: After this long a label weighs half in the carrier's model. `inf` keeps it whole for ever.
    half_life_days: Annotated[float, Meta(gt=0)] = 90.0
    #: Also put messages of privacy level 4, such as one-time codes, in the shared counts.
    share_sensitive: bool = False


class Trusted(Section, frozen=True):
    """Anyone can forge a sender's name, so it is trusted only on the source that it belongs to."""

    source: Annotated[str, Meta(min_length=1)]
    sender: Annotated[str, Meta(min_length=1)]


class Policy(Section, frozen=True):
    #: The share of ham that may be blocked.
    false_block_budget: Annotated[float, Meta(ge=1e-5, le=0.05)] = 1e-4
    #: The most of all traffic that one filter blocks. Beyond it, `block` becomes `review`.
    max_block_share: Annotated[float, Meta(gt=0, le=1)] = 0.5
    #: Allow everything, and say in each verdict what would have been done.
    shadow: bool = False
    trusted: tuple[Trusted, ...] = ()


class Web(Section, frozen=True):
    host: str = "127.0.0.1"
    token_file: str | None = None
    #: With these two, HTTPS.
    cert_file: str | None = None
    key_file: str | None = None

    def __post_init__(self) -> None:
        if self.token_file is None and not is_loopback(self.host):
            raise ValueError(f"{self.host} is not on loopback, so `token_file` is needed")


class Smpp(Section, frozen=True):
    #: Where senders connect, and the SMS centre that they would have connected to. Both are HOST:PORT.
    listen: str = "127.0.0.1:2775"
    centre: str | None = None
    #: Refuse what the policy blocks. Without it everything goes on, and verdicts say what would have been done.
    enforce: bool = False
    #: Without it, ESME_RSUBMITFAIL to a sender and ESME_RX_P_APPN to the SMS centre.
    block_status: Annotated[int, Meta(ge=1, le=0xFFFF_FFFF)] | None = None
    #: What the SMS centre takes `data_coding` 0 to mean.
    default_alphabet: Literal["gsm", "latin-1", "utf-8"] = "gsm"
    #: How long parts wait, unanswered, for the rest of their message. Only when enforcing.
    hold_seconds: Annotated[float, Meta(ge=0, le=5)] = 0.25
    #: How long after its latest part a message is remembered, and the memory for all such messages.
    parts_seconds: Annotated[float, Meta(gt=0, le=86_400)] = 60.0
    parts_megabytes: Annotated[int, Meta(ge=1, le=16_384)] = 32
    #: To bind, to finish a PDU, and to read what was sent.
    timeout_seconds: Annotated[float, Meta(gt=0, le=3600)] = 30.0
    #: Each takes two file descriptors.
    max_connections: Annotated[int, Meta(ge=1)] = 400
    #: With these two, senders connect by TLS.
    cert_file: str | None = None
    key_file: str | None = None
    centre_tls: Tls | None = None
    #: Let binds, and so passwords, travel without TLS off loopback.
    allow_plaintext: bool = False

    def __post_init__(self) -> None:
        if self.key_file is not None and self.cert_file is None:
            raise ValueError("a TLS `key_file` needs its `cert_file`")
        if self.listen == self.centre:
            raise ValueError("`listen` and `centre` are the same address")
        for address, tls, name in (
            (self.listen, self.cert_file, "cert_file"),
            (self.centre, self.centre_tls, "centre_tls"),
        ):
            if address is not None and not (is_loopback(host_and_port(address)[0]) or tls or self.allow_plaintext):
                raise ValueError(f"{address} is not on loopback: set `{name}`, or `allow_plaintext = true`")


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
    learning: Learning = Learning()
    policy: Policy = Policy()
    web: Web = Web()
    smpp: Smpp = Smpp()
