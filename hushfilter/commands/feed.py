"""`hushfilter feed`"""

import hashlib
from argparse import Namespace
from collections.abc import Sequence

import msgspec

from hushfilter.commands.options import rows_of
from hushfilter.commands.output import report
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.topics import Topic
from hushfilter.schemas.traffic import Id, Label, Message
from hushfilter.streams.clusters import open_admin
from hushfilter.streams.files import Row
from hushfilter.streams.home import Home


def id_of(row: Row) -> Id:
    """A row without an id gets the same one whenever its file is fed, so that its label counts once."""
    if row.id is not None:
        return row.id
    return f"{row.line}-{hashlib.blake2b(row.text.encode(), digest_size=8).hexdigest()}"


def records_of(rows: Sequence[Row], topic: Topic) -> list[bytes]:
    encode = msgspec.json.Encoder().encode
    if topic is Topic.LABELS:
        return [encode(Label(id_of(row), "spam" if row.spam else "ham", row.text)) for row in rows]
    return [encode(Message(id_of(row), row.text, row.sender, row.source)) for row in rows]


def run(arguments: Namespace) -> None:
    home, topic = Home(arguments.folder), Topic[arguments.topic.upper()]
    cluster, written = home.cluster(shared=False), 0
    with open_admin(cluster, home.folder) as admin:
        try:
            for rows in rows_of(arguments.file, arguments, labelled=topic is Topic.LABELS):
                admin.write(topic, records_of(rows, topic))
                written += len(rows)
        except HushfilterError as error:
            if not written:
                raise
            raise HushfilterError(f"{error} (the {written:,} rows before it were written)") from error
    report({"topic": cluster.name(topic), "written": written}, as_json=arguments.json)
