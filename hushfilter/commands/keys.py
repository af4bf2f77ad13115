"""`hushfilter keys`: a member makes its own secrets, and hands out only a card."""

from argparse import Namespace
from pathlib import Path

from hushfilter.commands.options import checked
from hushfilter.commands.output import report
from hushfilter.privacy.keys import Keyring, digest, exchange_key, verifies
from hushfilter.schemas.errors import HushfilterError, RejectedError
from hushfilter.schemas.federation import AGGREGATOR, Card
from hushfilter.schemas.settings import Cluster, Sasl, Settings, Tls
from hushfilter.streams.disk import read_toml
from hushfilter.streams.home import CARD_FILE, SETTINGS_FILE, Home
from hushfilter.streams.kafka_security import client_options

#: 160 bits, so that not even the author of two files can give them one fingerprint.
FINGERPRINT_BYTES = 20
#: The neutral point and zero. Under a key of small order, this signs every message.
_EMPTY_SIGNATURE = b"\1" + bytes(63)


def spoken(hashed: bytes) -> str:
    return hashed[:FINGERPRINT_BYTES].hex(" ", 2)


def fingerprint(card: Card) -> str:
    """Always worked out from the keys. One that came with a card could be forged with it."""
    return spoken(digest(b"card", card.signing + card.sealing + card.name.encode()))


def read_card(path: Path) -> Card:
    if path.suffix == ".key":
        raise HushfilterError(f"{path} is a secret, which never leaves its owner: give {CARD_FILE}")
    card = read_toml(path / CARD_FILE if path.is_dir() else path, Card)
    try:
        exchange_key(card.sealing)
    except RejectedError as error:
        raise HushfilterError(f"{path}: {error}") from error
    if verifies(card, b"", _EMPTY_SIGNATURE):
        raise HushfilterError(f"{path}: anybody could sign with its Ed25519 key")
    return card


def _stored(path: Path | None, folder: Path) -> str | None:
    """A file inside the folder moves with it. Links stay links, as a secret store may point them elsewhere."""
    if path is None:
        return None
    path, folder = path.absolute(), folder.absolute()
    return str(path.relative_to(folder) if path.is_relative_to(folder) and ".." not in path.parts else path)


def _cluster(arguments: Namespace, side: str) -> Cluster | None:
    given = {
        name.removeprefix(f"{side}_"): _stored(value, arguments.folder) if isinstance(value, Path) else value
        for name, value in vars(arguments).items()
        if name.startswith(f"{side}_") and value not in (None, False)
    }
    if not given:
        return None
    if ("kafka" in given) == ("embedded" in given):
        raise HushfilterError(f"give either --{side}-kafka or --{side}-embedded")
    tls, sasl = ({name: given.pop(name) for name in kind.__struct_fields__ if name in given} for kind in (Tls, Sasl))
    if sasl and not {"username", "password_file"} <= sasl.keys():
        raise HushfilterError(f"SASL needs both --{side}-username and --{side}-password-file")
    secure = given.pop("tls", False) or tls
    cluster = checked(Cluster, **given, tls=tls if secure else None, sasl=sasl or None)
    # A wrong path is cheaper to hear of now than when an agent starts.
    client_options(cluster, arguments.folder)
    return cluster


def _report(card: Card, arguments: Namespace, **more: object) -> None:
    report({"name": card.name, "fingerprint": fingerprint(card), **more}, as_json=arguments.json)


def new(arguments: Namespace) -> None:
    folder: Path = arguments.folder
    shared, own = _cluster(arguments, "shared"), _cluster(arguments, "own")
    settings = checked(Settings, version=1, name=arguments.name, shared=shared, own=own)
    if shared is None:
        raise HushfilterError("every member needs the federation's cluster: give --shared-kafka")
    if settings.name == AGGREGATOR and own:
        raise HushfilterError("the aggregator has no cluster of its own: leave out the --own options")
    if settings.name != AGGREGATOR and not own:
        raise HushfilterError("a carrier needs a cluster for its labels and messages: give --own-kafka")
    if own and (own.kafka, own.embedded, own.prefix) == (shared.kafka, shared.embedded, shared.prefix):
        raise HushfilterError("on the shared cluster, a carrier's own topics need a prefix of their own: --own-prefix")
    for name in (settings.key_file, SETTINGS_FILE, CARD_FILE):
        if (folder / name).exists():
            raise HushfilterError(f"{folder / name} exists already: choose another folder, or `hushfilter keys rotate`")
    home = Home.create(folder, settings, Keyring.generate(settings.name))
    secret, federation = folder / home.settings.key_file, folder / home.settings.federation
    places = {"card_to_share": folder / CARD_FILE, "secret_to_back_up": secret, "federation_file_goes_to": federation}
    _report(home.keyring.card, arguments, **{name: str(path) for name, path in places.items()})


def show(arguments: Namespace) -> None:
    _report(read_card(arguments.card), arguments)


def rotate(arguments: Namespace) -> None:
    home = Home(arguments.folder)
    keyring = Keyring.generate(home.name, older=home.keyring.file.secrets)
    home.write_keys(keyring)
    secret = home.folder / home.settings.key_file
    places = {"card_to_share": str(home.folder / CARD_FILE), "secret_to_back_up": str(secret)}
    _report(keyring.card, arguments, **places, replaces=fingerprint(home.keyring.card))
