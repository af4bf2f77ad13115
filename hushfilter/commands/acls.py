"""`hushfilter acls`"""

import shlex
from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator, Sequence

from hushfilter.commands.output import print_json, report
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.settings import Cluster
from hushfilter.streams.home import Home
from hushfilter.streams.kafka_acls import Grant, grants, users_of
from hushfilter.streams.kafka_admin import KafkaAdmin


def _members(home: Home, revoked: str | None) -> list[str]:
    if revoked is not None:
        return [revoked]
    return [home.name, *(card.name for card in home.federation.members)] if home.is_aggregator else [home.name]


def _principals(members: Sequence[str], form: str, renames: Sequence[str]) -> list[tuple[str, str]]:
    """Each role of each member, with its principal."""
    if "{user}" not in form or ":" not in form:
        raise HushfilterError("--principal must be like User:{user} or User:CN={user},O=Acme")
    users = [pair for member in members for pair in users_of(member).items()]
    names = {user: user for _, user in users}
    for rename in renames:
        user, _, name = rename.partition("=")
        if user not in names or not name:
            raise HushfilterError(f"--rename takes USER=NAME with a user such as {users[0][1]}, not {rename!r}")
        names[user] = name
    return [(role, form.replace("{user}", names[user])) for role, user in users]


def _commands(wanted: Sequence[Grant], cluster: Cluster, *, remove: bool) -> Iterator[str]:
    resources = defaultdict[tuple[str, str, str], list[str]](list)
    for grant in wanted:
        resources[grant.principal, grant.operation, grant.pattern] += [f"--{grant.resource}", grant.name]
    start = ["kafka-acls.sh", "--bootstrap-server", ",".join(cluster.brokers), "--command-config", "admin.properties"]
    start += ["--remove", "--force"] if remove else ["--add"]
    for (principal, operation, pattern), names in resources.items():
        kind = [] if pattern == "literal" else ["--resource-pattern-type", pattern]
        yield shlex.join([*start, "--allow-principal", principal, "--operation", operation, *kind, *names])


def _apply(wanted: Sequence[Grant], cluster: Cluster, home: Home, *, remove: bool) -> dict[str, int]:
    admin = KafkaAdmin(cluster, home.folder)
    try:
        if not remove:
            admin.allow(wanted)
            return {"granted": len(wanted)}
        if removed := admin.revoke(wanted):
            return {"revoked": removed}
        raise HushfilterError(f"{wanted[0].principal} had none of these ACLs: check the name, --principal and --rename")
    finally:
        admin.disconnect()


def run(arguments: Namespace) -> None:
    home, remove = Home(arguments.folder), arguments.revoke is not None
    cluster = home.cluster(shared=home.is_aggregator)
    if cluster.embedded:
        raise HushfilterError("the embedded log has no ACLs: whoever can open its file can read and write every topic")
    principals = _principals(_members(home, arguments.revoke), arguments.principal, arguments.rename)
    every = (grant for pair in principals for grant in grants(*pair, cluster, shared=home.is_aggregator))
    # Two roles may be renamed to one user.
    wanted = list(dict.fromkeys(every))
    if arguments.apply:
        report({"cluster": cluster.kafka, **_apply(wanted, cluster, home, remove=remove)}, as_json=arguments.json)
    elif arguments.json:
        print_json({"cluster": cluster.kafka, "revoke" if remove else "grant": wanted})
    else:
        print("\n".join(_commands(wanted, cluster, remove=remove)))
