"""`hushfilter backup`: a consistent copy of a member's state, made while its agents run."""

from argparse import Namespace
from pathlib import Path

from hushfilter.schemas.errors import HushfilterError
from hushfilter.streams.home import Home
from hushfilter.streams.store import Store


def run(arguments: Namespace) -> None:
    home, target = Home(arguments.folder), Path(arguments.destination)
    paths = sorted((home.folder / home.settings.state_dir).glob("*.sqlite"))
    if not paths:
        raise HushfilterError(f"{home.folder} has no state yet")
    if target.exists() and any(target.iterdir()):
        raise HushfilterError(f"{target} is not empty: choose another folder")
    target.mkdir(mode=0o700, parents=True, exist_ok=True)
    for path in paths:
        draft = target / f"{path.name}.partial"
        draft.touch(mode=0o600)
        Store(path).all("VACUUM INTO ?", str(draft))
        print(draft.replace(target / path.name))
