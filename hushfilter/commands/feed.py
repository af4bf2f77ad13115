"""`hushfilter feed`"""

import hashlib
from argparse import Namespace
from collections.abc import Iterator

import msgspec

from hushfilter.commands.options import records_of, rows_of
from hushfilter.commands.output import report
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.profile import Profile, Table
from hushfilter.schemas.topics import Topic
from hushfilter.schemas.traffic import Case, CaseLabel, Id, Label, Message
from hushfilter.streams.clusters import open_admin
from hushfilter.streams.home import Home

_encode = msgspec.json.Encoder().encode


def _id(given: Id | None, line: int, content: object) -> Id:
    """A row without an id gets the same one whenever its file is fed, so that its label counts once."""
    if given is not None:
        return given
    return f"{line}-{hashlib.blake2b(_encode(content), digest_size=8).hexdigest()}"


def _batches(profile: Profile, arguments: Namespace, *, labelled: bool) -> Iterator[list[object]]:
    if isinstance(profile, Table):
        for records in records_of(arguments.file, profile, arguments, labelled=labelled):
            cases = [Case(_id(each.id, each.line, each.values), dict(each.values)) for each in records]
            pairs = zip(cases, records, strict=True)
            yield [CaseLabel(case.id, each.label, case.values) if labelled else case for case, each in pairs]
        return
    for rows in rows_of(arguments.file, arguments, labelled=labelled):
        yield [
            Label(_id(row.id, row.line, row.text), "spam" if row.spam else "ham", row.text)
            if labelled
            else Message(_id(row.id, row.line, row.text), row.text, row.sender, row.source)
            for row in rows
        ]


def run(arguments: Namespace) -> None:
    home, topic = Home(arguments.folder), Topic[arguments.topic.upper()]
    cluster, written = home.cluster(shared=False), 0
    with open_admin(cluster, home.folder) as admin:
        try:
            for items in _batches(home.federation.profile, arguments, labelled=topic is Topic.LABELS):
                admin.write(topic, list(map(_encode, items)))
                written += len(items)
        except HushfilterError as error:
            if not written:
                raise
            raise HushfilterError(f"{error} (the {written:,} rows before it were written)") from error
    report({"topic": cluster.name(topic), "written": written}, as_json=arguments.json)
