"""Both ends of an SMPP connection, written apart from the proxy's own code, and a carrier with an approved model."""

import asyncio
import random
import re
import socket
import struct
import threading
import time
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from hushfilter.agents.judge import name_of
from hushfilter.api import count_texts
from hushfilter.commands.topics import create_topics
from hushfilter.commands.trial import make_trial
from hushfilter.learning import synthetic
from hushfilter.learning.classifier import Classifier
from hushfilter.learning.profiles import spec_of
from hushfilter.privacy.wire import Channel
from hushfilter.schemas.federation import Schedule
from hushfilter.schemas.model import About, Model, encode_model
from hushfilter.schemas.privacy import Privacy
from hushfilter.schemas.rounds import Approval, Report
from hushfilter.schemas.topics import Topic
from hushfilter.streams.clusters import open_admin
from tests.processes import eventually

BIND, SUBMIT, DELIVER, UNBIND, ENQUIRE, DATA, RESPONSE = 9, 4, 5, 6, 0x15, 0x103, 1 << 31
PASSWORD = "s3same"
#: Synthetic. No word of the first is in wanted traffic, and each half of it is under the threshold.
SPAM = "zonk blarg quux fnord wibble grault garply plugh"
HAM = "meet at noon"


class Pdu(NamedTuple):
    command: int
    status: int
    sequence: int
    body: bytes

    def __bytes__(self):
        return struct.pack(">4I", 16 + len(self.body), self.command, self.status, self.sequence) + self.body


def field(tag, value):
    return struct.pack(">HH", tag, len(value)) + value


def sar(reference, total, number):
    return field(0x020C, reference.to_bytes(2)) + field(0x020E, bytes([total])) + field(0x020F, bytes([number]))


def body(text, *, coding=0, esm=0, fields=b"", sender="shop", to="447700900123", part=None):
    """Of a submit_sm or deliver_sm. `part` is a reference, a total and a number."""
    data = text.encode() if isinstance(text, str) else text
    if part:
        data, esm = bytes([5, 0, 3, *part]) + data, esm | 0x40
    addresses = b"\0\5\0" + sender.encode() + b"\0\1\1" + to.encode() + b"\0"
    return addresses + bytes([esm, 0, 0, 0, 0, 0, 0, coding, 0, len(data)]) + data + fields


def data_body(text, esm=0):
    return b"\0\5\0shop\0\1\x01447700900123\0" + bytes([esm, 0, 0]) + field(0x0424, text.encode())


def bind_body(name, password=PASSWORD):
    return f"{name}\0{password}\0\0".encode() + b"\x34\0\0\0"


class Wire:
    def __init__(self, link):
        self.socket, self._file, self._sequences = link, link.makefile("rb"), count(1)
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def send(self, command, *bodies):
        """All in one write."""
        pdus = [Pdu(command, 0, next(self._sequences), each) for each in bodies or [b""]]
        self.socket.sendall(b"".join(map(bytes, pdus)))
        return pdus

    def read(self):
        """None once the other end has closed."""
        with suppress(ConnectionError):
            if len(header := self._file.read(16)) == 16:
                length, *rest = struct.unpack(">4I", header)
                return Pdu(*rest, self._file.read(length - 16))
        return None

    def ask(self, command, content=b""):
        self.send(command, content)
        return self.read()

    def statuses(self, *bodies):
        """Of submit_sm sent as one window, in the order of sending."""
        answers = [self.read() for _ in self.send(SUBMIT, *bodies)]
        return [answer.status for answer in sorted(answers, key=lambda answer: answer.sequence)]

    def lockstep(self, *bodies):
        return [self.ask(SUBMIT, each).status for each in bodies]

    def close(self):
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)
        self.socket.close()


def connect(port, name="acme", context=None):
    link = socket.create_connection(("127.0.0.1", port), 20)
    wire = Wire(context.wrap_socket(link, server_hostname="localhost") if context else link)
    assert name is None or wire.ask(BIND, bind_body(name)).status == 0
    return wire


class Centre:
    """An SMS centre on loopback. It checks the password, and gives the n-th message the id `mn`."""

    def __init__(self, context=None):
        self._server, self._context = socket.create_server(("127.0.0.1", 0)), context
        self.address = f"127.0.0.1:{self._server.getsockname()[1]}"
        self.wires, self.seen, self._ids = [], [], count(1)
        #: The status for messages. While `answering` is clear, the centre stands still.
        self.status, self.answering = 0, threading.Event()
        self.answering.set()
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.answering.set()
        with suppress(OSError):
            self._server.shutdown(socket.SHUT_RDWR)
        self._server.close()
        for wire in self.wires:
            wire.close()

    def bodies(self, command=SUBMIT):
        return [pdu.body for pdu in self.seen if pdu.command == command]

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=[self._server.accept()[0]], daemon=True).start()

    def _serve(self, link):
        with suppress(OSError, ValueError):
            wire = Wire(self._context.wrap_socket(link, server_side=True) if self._context else link)
            self.wires.append(wire)
            while pdu := wire.read():
                self.seen.append(pdu)
                self.answering.wait()
                if pdu.command < RESPONSE:
                    wire.socket.sendall(bytes(self._answer(pdu)))
            wire.close()

    def _answer(self, pdu):
        status, content = 0, b""
        if pdu.command in (1, 2, BIND):
            status, content = (0, b"centre\0") if pdu.body.split(b"\0")[1] == PASSWORD.encode() else (0x0E, b"")
        elif pdu.command in (SUBMIT, DATA, 0x21):
            status, content = self.status, b"" if self.status else b"m%d\0" % next(self._ids)
        return Pdu(pdu.command | RESPONSE, status, pdu.sequence, content)


def carrier(folder, **options):
    home = make_trial(folder, 3, Privacy(exact=True), Schedule(), **options)[1]
    create_topics(home, 1, fresh=True)
    return home


def model_of(home, texts, spam):
    return Model(About(spec_of(home.federation.profile).digest), count_texts(texts, spam).astype(float))


def synthetic_model(home):
    """And a threshold that `SPAM` passes only when nearly all of it is there."""
    rng = random.Random(7)
    texts = [synthetic.wanted(rng).text for _ in range(400)] + [HAM] * 20
    model = model_of(home, [*texts, *[SPAM] * 200], [False] * len(texts) + [True] * 200)
    whole, *halves = Classifier(model).score([SPAM, *halves_of(SPAM)])
    return model, float(whole + 2 * max(halves)) / 3


def halves_of(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def approval(home, model, block_above):
    """The record by which a party hands a model to its filters."""
    now_ms = int(time.time() * 1000)
    report = Report(name_of(model), now_ms, 1.0, 0, 1.0, 1.0, 1e-4, block_above, 0)
    identity = home.keyring.holding(home.federation.terms.card(home.name))
    channel = Channel(home.federation.name, model.about.features, ())
    return channel.write(identity, Approval(0, now_ms, encode_model(model), report))


def admin_of(home):
    return open_admin(home.cluster(shared=False), home.folder)


def approve(home, model, block_above):
    async def send():
        log = home.log(shared=False)
        try:
            await log.connect([Topic.APPROVED])
            await log.send(Topic.APPROVED, [approval(home, model, block_above)])
        finally:
            await log.close()

    asyncio.run(send())


def ports_of(agent):
    """Of a proxy's process: for SMPP, and for the web."""
    eventually(lambda: agent.running or "relaying SMPP" in agent.output, pause=0.05)
    patterns = r"relaying SMPP from \S+ port (\d+)", r"listening on http://127.0.0.1:(\d+)"
    return [int(re.findall(pattern, agent.output)[-1]) for pattern in patterns]
