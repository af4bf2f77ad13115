"""Campaign mining."""

from hushfilter.usage.common import Commands


def add_to(commands: Commands) -> None:
    pass
