"""`hushfilter init`: a whole federation in one folder. Whoever runs it holds every key, so it is only for trials."""

import secrets
import shutil
from argparse import Namespace
from pathlib import Path

from msgspec.structs import replace

from hushfilter.commands.options import checked, privacy_of, profile_of, schedule_of
from hushfilter.commands.output import print_json
from hushfilter.commands.topics import DEFAULT_PARTITIONS, create_topics
from hushfilter.privacy.local import found
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.federation import Schedule
from hushfilter.schemas.privacy import Privacy
from hushfilter.schemas.profile import Profile
from hushfilter.schemas.settings import Cluster, Settings
from hushfilter.streams.disk import write_toml
from hushfilter.streams.home import Home

FEDERATION_FILE = "federation.toml"


def _cluster(kafka: str | None, prefix: str) -> Cluster:
    return checked(Cluster, kafka=kafka, embedded=None if kafka else "../log.sqlite", prefix=prefix)


def make_trial(
    folder: Path,
    carriers: int,
    privacy: Privacy,
    schedule: Schedule,
    *,
    t: int | None = None,
    kafka: str | None = None,
    own_kafka: str | None = None,
    prefix: str = "hushfilter.",
    profile: Profile | None = None,
) -> list[Home]:
    """The aggregator's folder, then each carrier's."""
    federation, aggregator, members = found(f"trial-{secrets.token_hex(4)}", carriers, privacy, t, schedule)
    federation = replace(federation, profile=profile or federation.profile)
    shared = _cluster(kafka, prefix)
    owns = [None, *(_cluster(own_kafka or kafka, f"{prefix}{member.name}.") for member in members)]
    folder.mkdir(parents=True, exist_ok=True)
    write_toml(folder / FEDERATION_FILE, federation)
    return [
        Home.create(
            folder / keyring.name,
            Settings(version=1, name=keyring.name, federation=f"../{FEDERATION_FILE}", shared=shared, own=own),
            keyring,
        )
        for keyring, own in zip([aggregator, *members], owns, strict=True)
    ]


def run(arguments: Namespace) -> None:
    folder: Path = arguments.folder
    if folder.exists() and any(folder.iterdir()):
        raise HushfilterError(f"{folder} is not empty, and may hold keys: choose another folder")
    options = {name: getattr(arguments, name) for name in ("t", "kafka", "own_kafka", "prefix")}
    options["profile"] = profile_of(arguments)
    homes = make_trial(folder, arguments.carriers, privacy_of(arguments), schedule_of(arguments), **options)
    try:
        topics = {home.name: create_topics(home, DEFAULT_PARTITIONS, fresh=True) for home in homes}
    except BaseException:
        # Nothing has used these keys, and leaving them would make the next try fail.
        for path in folder.iterdir():
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        raise
    if arguments.json:
        print_json({"federation": homes[0].federation.name, "folder": str(folder), "topics": topics})
        return
    first = homes[1].folder
    print(f"Made a trial federation of {len(homes) - 1} carriers in {folder} ({homes[0].federation.privacy}).")
    print("Run each of these in a terminal of its own, and a party for every other carrier:\n")
    print(f"  hushfilter aggregator {homes[0].folder}\n  hushfilter party {first}\n  hushfilter filter {first}\n")
    print("Then give each carrier labels, and watch:\n")
    print(f"  hushfilter feed {first} labels FILE\n  hushfilter status {first}")
