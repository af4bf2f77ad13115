"""The proxy on a thread of this process, between real sockets."""

import asyncio
import json
import logging
import random
import socket
import ssl
import subprocess
import threading
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

import msgspec
import pytest
import smpplib.client
import smpplib.exceptions
import smpplib.gsm
import uvloop
from msgspec.structs import replace

from hushfilter.agents import smpp as smpp_agent
from hushfilter.agents.smpp import Proxy
from hushfilter.agents.smpp_parts import Chain
from hushfilter.schemas.settings import Policy, Smpp, Tls, Trusted
from hushfilter.schemas.traffic import Switch
from hushfilter.streams import smpp_pdu
from hushfilter.streams.store import Store
from tests import processes
from tests import smpp_rig as rig
from tests.needs import program
from tests.smpp_rig import BIND, DATA, DELIVER, ENQUIRE, HAM, RESPONSE, SPAM, SUBMIT, UNBIND, Pdu, body

BLOCKED = 0x45
FIRST, SECOND = rig.halves_of(SPAM)
eventually = partial(processes.eventually, seconds=20, pause=0.005)


@pytest.fixture(scope="module")
def carrier(tmp_path_factory):
    home = rig.carrier(tmp_path_factory.mktemp("smpp"))
    return home, *rig.synthetic_model(home)


class Running:
    def __init__(self, carrier, stack, centre=None, policy=None, ready=True, **options):
        home, model, threshold = carrier
        self._stack, self.centre = stack, stack.enter_context(centre or rig.Centre())
        smpp = Smpp(listen="127.0.0.1:0", centre=self.centre.address, **{"enforce": True, **options})
        settings = replace(home.settings, smpp=smpp, policy=policy or Policy())
        self.scored, started = [], threading.Event()

        async def live():
            self._loop, self._stop = asyncio.get_running_loop(), asyncio.Event()
            self.proxy = proxy = Proxy(home.federation, settings, Store(None), home.folder)
            if ready:
                proxy.judge.adopt(model, threshold)
            verdicts = proxy.verdicts
            proxy.verdicts = lambda messages: self.scored.extend(each.text for each in messages) or verdicts(messages)
            async with proxy.listening() as self.port:
                started.set()
                await self._stop.wait()

        self._thread = threading.Thread(target=lambda: uvloop.run(live()), daemon=True)
        self._thread.start()
        assert started.wait(200)
        stack.callback(self.stop)

    def begin_stopping(self):
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self._stop.set)

    def stop(self):
        self.begin_stopping()
        self._thread.join()

    def connect(self, name="acme", context=None):
        wire = rig.connect(self.port, name, context)
        self._stack.callback(wire.close)
        return wire

    def verdicts(self, count=None):
        """With no count, all that there will ever be."""
        self.stop() if count is None else eventually(lambda: len(self.proxy.outbox) >= count)
        return [json.loads(each) for each in list(self.proxy.outbox)]

    def actions(self):
        return [verdict["action"] for verdict in self.verdicts()]

    def metric(self, name, **labels):
        samples = (sample for family in self.proxy.metrics() for sample in family.samples)
        (value,) = (each.value for each in samples if (each.name, each.labels) == (f"hushfilter_smpp_{name}", labels))
        return value


@pytest.fixture
def start(carrier, monkeypatch):
    monkeypatch.setattr(smpp_agent, "FAREWELL_SECONDS", 0)
    with ExitStack() as stack:
        yield partial(Running, carrier, stack)


def parts(*texts, reference=1, **options):
    return [body(text, part=(reference, len(texts), number), **options) for number, text in enumerate(texts, 1)]


def test_shadow_mode_is_the_default_and_forwards_everything(start):
    run = start(enforce=Smpp().enforce)
    bodies = [body(SPAM), body(HAM), *parts(FIRST, SECOND)]
    assert run.connect().lockstep(*bodies) == [0] * 4
    assert run.centre.bodies() == bodies
    verdicts = [(each["id"], each["action"], each["shadow"]) for each in run.verdicts()]
    assert verdicts == [("m1", "allow", "block"), ("m2", "allow", "allow"), ("m3", "allow", "block")]


def test_the_policys_shadow_mode_outranks_enforcing(start):
    assert start(policy=Policy(shadow=True)).connect().lockstep(body(SPAM)) == [0]


@pytest.mark.parametrize(("setting", "status"), [(None, BLOCKED), (0x400, 0x400)])
def test_enforcing_refuses_spam_and_names_it_by_bind_and_sequence(start, setting, status):
    run = start(block_status=setting)
    assert run.connect().statuses(body(HAM), body(SPAM), body(HAM)) == [0, status, 0]
    assert run.centre.bodies() == [body(HAM)] * 2
    (blocked,) = (each["id"] for each in run.verdicts() if each["action"] == "block")
    assert (blocked.split("/")[0], blocked.split("/")[2:]) == ("acme", ["out", "3"])


def test_every_carrier_of_a_text_is_filtered(start):
    wire = start().connect()
    assert wire.ask(DATA, rig.data_body(SPAM)) == Pdu(DATA | RESPONSE, BLOCKED, 2, b"\0")
    assert wire.ask(DATA, rig.data_body(HAM)).status == 0
    assert wire.lockstep(body("", fields=rig.field(0x0424, SPAM.encode())), body(SPAM, esm=4)) == [BLOCKED] * 2


def test_a_second_text_field_is_no_decoy(start):
    chat = "meet at noon, are you ok? see you at home later, love mum. your code is 123456 thanks call me tomorrow"
    assert start().connect().lockstep(body(SPAM, fields=rig.field(0x0424, chat.encode()))) == [BLOCKED]


def test_messages_from_the_centre_are_filtered_and_receipts_are_not(start):
    run = start()
    wire, centre = run.connect(), run.centre.wires[0]
    spam, receipt, ham = centre.send(DELIVER, body(SPAM), body(SPAM, esm=4), body(HAM))
    assert {wire.read(), wire.read()} == {receipt, ham}
    answers = [Pdu(DELIVER | RESPONSE, 0, each.sequence, b"\0") for each in (receipt, ham)]
    wire.socket.sendall(b"".join(map(bytes, answers)))
    eventually(lambda: len(run.centre.seen) == 4)
    assert run.centre.seen[1:] == [Pdu(DELIVER | RESPONSE, 0x65, spam.sequence, b"\0"), *answers]
    assert run.actions() == ["block", "allow"]


def test_what_is_not_understood_passes_byte_for_byte(start):
    run = start()
    wire = run.connect()
    pdus = [(SUBMIT, body(HAM, fields=bytes.fromhex("145500026162"))), (SUBMIT, body(SPAM, coding=4))]
    pdus += [(0x10200, bytes(range(256))), (0x03, b"m1\0\0\0\0"), (ENQUIRE, b""), (UNBIND, b"")]
    assert [wire.ask(*pdu)[:2] for pdu in pdus] == [(command | RESPONSE, 0) for command, _ in pdus]
    assert [(pdu.command, pdu.body) for pdu in run.centre.seen] == [(BIND, rig.bind_body("acme")), *pdus]
    assert run.scored == [HAM]


def test_a_sender_is_trusted_only_on_a_bind_that_the_centre_accepted(start, caplog):
    caplog.set_level(logging.DEBUG)
    run = start(policy=Policy(trusted=(Trusted("bank", "shop"),)))
    assert run.connect("bank").lockstep(body(SPAM), body(SPAM, sender="other")) == [0, BLOCKED]
    assert run.connect("acme").lockstep(body(SPAM)) == [BLOCKED]
    impostor = run.connect(None)
    impostor.socket.sendall(
        bytes(Pdu(BIND, 0, 1, rig.bind_body("bank", "guess"))) + bytes(Pdu(SUBMIT, 0, 2, body(SPAM)))
    )
    assert [impostor.read().status, impostor.read().status] == [0x0E, 0x04]
    assert len(run.centre.bodies()) == 1
    assert "bound as 'bank'" in caplog.text
    assert not any(secret in caplog.text for secret in (rig.PASSWORD, "guess", "zonk"))


def test_messages_sent_on_the_heels_of_a_bind_are_served(start):
    wire = start().connect(None)
    wire.socket.sendall(bytes(Pdu(BIND, 0, 1, rig.bind_body("acme"))) + bytes(Pdu(SUBMIT, 0, 2, body(HAM))))
    assert [wire.read().body, wire.read().body] == [b"centre\0", b"m1\0"]


def test_a_wide_window_keeps_its_order_and_its_ids(start):
    run = start()
    bodies = [body(f"{HAM} {number}") for number in range(2000)]
    assert run.connect().statuses(*bodies) == [0] * 2000
    assert run.centre.bodies() == bodies
    assert [each["id"] for each in run.verdicts()] == [f"m{number}" for number in range(1, 2001)]
    assert run.metric("pdus_total", **{"from": "sender", "outcome": "forwarded"}) == 2000
    assert run.metric("latency_seconds_count") == 2000


def test_the_centres_refusal_is_what_the_sender_sees(start):
    run = start()
    run.centre.status = 0x58
    assert run.connect().statuses(body(HAM), *parts("meet ", "at noon")) == [0x58] * 3


@pytest.mark.parametrize("enforce", [False, True])
@pytest.mark.parametrize("order", [(3, 1, 2), (1, 2, 2, 3), (1, 2, 3, 3)])
def test_parts_in_any_order_or_repeated_get_one_verdict(start, enforce, order):
    run, pieces = start(enforce=enforce), parts("meet ", "at ", "noon")
    assert run.connect().statuses(*(pieces[number - 1] for number in order)) == [0] * len(order)
    assert ([each["id"] for each in run.verdicts()], run.scored) == ([f"m{order.index(1) + 1}"], [HAM])


def test_a_character_may_straddle_two_parts(start):
    run = start()
    wire = run.connect()
    wire.statuses(*parts(b"\0A\xd8\x3c", b"\xdf\x81", coding=8))
    wire.statuses(body(b"5\x1b", fields=rig.sar(9, 2, 1)), body(b"\x65", fields=rig.sar(9, 2, 2)))
    assert run.scored == ["A\U0001f381", "5€"]


def test_no_part_of_split_spam_goes_on_even_over_two_binds(start):
    run = start(hold_seconds=5)
    wires = run.connect(), run.connect()
    for wire, part in zip(wires, parts(FIRST, SECOND), strict=True):
        wire.send(SUBMIT, part)
    assert [wire.read().status for wire in wires] == [BLOCKED] * 2
    assert (run.centre.bodies(), run.actions()) == ([], ["block"])


def test_one_account_cannot_add_to_anothers_message(start):
    run, (first, second) = start(hold_seconds=0), parts(FIRST, SECOND)
    assert run.connect("a").lockstep(first) + run.connect("b").lockstep(second) == [0, 0]


def test_a_sender_that_waits_for_each_answer_is_held_once_until_it_stops_waiting(start):
    run = start()
    wire = run.connect()
    assert wire.lockstep(*parts("meet ", "at ", "noon"), *parts("meet ", "at noon", reference=2)) == [0] * 5
    assert run.metric("reassembly_events_total", event="hold_expired") == 1
    assert wire.statuses(*parts("meet ", "at noon", reference=3)) == [0, 0]
    assert wire.lockstep(*parts("meet ", "at noon", reference=4)) == [0, 0]
    assert run.metric("reassembly_events_total", event="hold_expired") == 2
    assert [each["id"] for each in run.verdicts()] == ["m1", "m4", "m6", "m8"]


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        pytest.param([(2, 1, FIRST), (2, 2, SECOND)], [0, BLOCKED], id="waiting for each answer"),
        pytest.param([(2, 1, SPAM), (2, 2, HAM)], [BLOCKED] * 2, id="all in the first part"),
        pytest.param([(9, 1, FIRST), (9, 2, SECOND)], [0, BLOCKED], id="never finishing"),
        pytest.param([(2, 1, FIRST), (2, 2, SECOND), (2, 2, SECOND)], [0, BLOCKED, BLOCKED], id="trying again"),
        pytest.param([(2, 1, FIRST), (2, 2, SECOND), (2, 2, SECOND + " ")], [0, BLOCKED, BLOCKED], id="with a change"),
        pytest.param([(2, 1, FIRST), (2, 1, HAM), (2, 2, SECOND)], [0, 0, BLOCKED], id="a decoy after a part"),
        pytest.param([(2, 1, FIRST), (2, 2, " " + HAM), (2, 2, SECOND)], [0, 0, BLOCKED], id="a decoy before a part"),
    ],
)
def test_splitting_does_not_get_spam_through(start, steps, expected):
    wire = start(hold_seconds=0.01).connect()
    assert wire.lockstep(*(body(text, part=(1, total, number)) for total, number, text in steps)) == expected


def test_a_reference_may_be_used_again_after_a_block(start):
    run = start(hold_seconds=0)
    assert run.connect().lockstep(*parts(FIRST, SECOND), *parts("meet ", "at noon")) == [0, BLOCKED, 0, 0]
    assert [(each["id"], each["action"]) for each in run.verdicts()] == [("m1", "block"), ("m2", "allow")]


@pytest.mark.parametrize("enforce", [False, True])
def test_a_message_with_a_missing_part_gets_its_verdict_and_is_forgotten(start, enforce):
    run = start(enforce=enforce, hold_seconds=0.01, parts_seconds=0.1)
    assert run.connect().statuses(*parts("meet", "at", "noon")[::2]) == [0, 0]
    assert [each["id"] for each in run.verdicts(1)] == ["m1"]
    assert (run.scored, run.metric("parts_bytes")) == (["meet noon"], 0)


def test_a_flood_of_unfinished_messages_evicts_only_its_own(start):
    run, (first, second) = start(hold_seconds=0, parts_megabytes=1), parts(FIRST, SECOND)
    wire = run.connect("a")
    assert wire.lockstep(first) == [0]
    run.connect("flood").statuses(*(body(HAM, part=(1, 2, 1), to=str(number + 1)) for number in range(2000)))
    assert run.metric("parts_bytes") <= 1 << 20
    assert run.metric("reassembly_events_total", event="evicted") > 1000
    assert wire.lockstep(second) == [BLOCKED]
    assert len(run.verdicts()) == 2001


def test_an_unbind_does_not_overtake_held_parts(start):
    run = start(hold_seconds=5)
    wire = run.connect()
    wire.send(SUBMIT, parts("meet", "at noon")[0])
    wire.send(UNBIND)
    assert [wire.read().command, wire.read().command] == [SUBMIT | RESPONSE, UNBIND | RESPONSE]


@pytest.mark.parametrize("seed", range(6))
def test_any_jumble_of_parts_is_answered_once_and_only_the_centre_acknowledges(start, seed):
    rng, run = (
        random.Random(seed),
        start(enforce=seed > 0, hold_seconds=0.01 * (seed % 3), parts_seconds=0.02 * 4**seed),
    )
    wires, accepted = [run.connect(), run.connect()], []
    for _ in range(40):
        texts = rng.choices([FIRST, SECOND, SPAM, HAM, "", "\x1b"], k=rng.randint(1, 12))
        numberings = [(rng.randint(1, 2), rng.randint(1, 3), rng.randint(0, 3)) for _ in texts]
        bodies = [
            body(text, part=part, coding=rng.choice([0, 0, 3, 8])) for text, part in zip(texts, numberings, strict=True)
        ]
        statuses = rng.choice(wires).statuses(*bodies)
        accepted += [each for each, status in zip(bodies, statuses, strict=True) if status == 0]
        assert set(statuses) <= ({0, BLOCKED} if seed else {0})
    assert [wire.ask(ENQUIRE).command for wire in wires] == [ENQUIRE | RESPONSE] * 2
    assert sorted(accepted) == sorted(run.centre.bodies())
    ids = [each["id"] for each in run.verdicts()]
    assert len(ids) == len(set(ids))
    assert [run.metric(name) for name in ("fail_open_total", "parts_bytes", "held_messages")] == [0, 0, 0]


def test_without_a_model_nothing_is_held_or_refused(start):
    run = start(ready=False)
    assert run.connect().lockstep(body(SPAM), *parts(FIRST, SECOND)) == [0] * 3
    assert [each["rule"] for each in run.verdicts()] == ["not_ready"] * 2
    assert run.metric("reassembly_events_total", event="hold_expired") == 0


def test_the_kill_switch_lets_everything_through(start):
    run = start()
    run.proxy._flip(Switch(issued_ms=1, on=False))
    assert run.connect().lockstep(body(SPAM), body(SPAM)[:-1], *parts(SPAM, SPAM)) == [0] * 4


@pytest.mark.parametrize(("owner", "name"), [(smpp_pdu, "read_sms"), (Chain, "add"), (Chain, "readings")])
def test_an_internal_error_lets_messages_through_and_quotes_none(start, monkeypatch, caplog, owner, name):
    def fail(*_, **__):
        raise KeyError(SPAM)

    run = start()
    with monkeypatch.context() as patch:
        patch.setattr(owner, name, fail)
        assert run.connect().statuses(*parts(FIRST, SECOND)) == [0, 0]
    assert run.metric("fail_open_total") > 0
    assert "KeyError" in caplog.text
    assert "zonk" not in caplog.text
    assert run.connect().lockstep(body(SPAM)) == [BLOCKED]
    if owner is Chain:
        assert [(each["id"], each["rule"]) for each in run.verdicts()[:2]] == [("m1", "error"), ("m2", "error")]


def test_verdicts_that_the_log_does_not_take_are_dropped_and_counted(start, monkeypatch):
    monkeypatch.setattr(smpp_agent, "MAX_QUEUED_VERDICTS", 10)
    run = start()
    assert run.connect().statuses(*[body(HAM)] * 50) == [0] * 50
    assert (len(run.verdicts()), run.metric("dropped_verdicts_total")) == (10, 40)


def test_a_truncated_pdu_is_refused_and_the_bind_lives(start):
    run = start()
    assert run.connect().lockstep(body(HAM)[:-3], body(HAM)) == [0x01, 0]
    assert (run.scored, run.centre.bodies()) == ([HAM], [body(HAM)])


@pytest.mark.parametrize("length", [3, 1 << 30])
def test_an_impossible_length_ends_only_its_own_connection(start, length):
    run = start()
    good, bad = run.connect(), run.connect()
    bad.socket.sendall(bytes(Pdu(SUBMIT, 0, 7, body(HAM))) + length.to_bytes(4))
    assert list(iter(bad.read, None)) == [Pdu(RESPONSE, 0x02, 0, b""), Pdu(SUBMIT | RESPONSE, 0, 7, b"m1\0")]
    assert good.lockstep(body(HAM)) == [0]


def test_slow_connections_are_closed_and_idle_binds_are_not(start):
    run = start(timeout_seconds=1)
    idle, slow, silent = run.connect(), run.connect(), run.connect(None)
    slow.socket.sendall(bytes(Pdu(SUBMIT, 0, 7, body(HAM)))[:-1])
    assert (slow.read(), silent.read()) == (None, None)
    assert idle.lockstep(body(HAM)) == [0]
    assert (len(run.centre.wires), len(run.centre.bodies())) == (2, 1)


def test_strangers_cannot_keep_a_sender_out(start):
    run = start(max_connections=2)
    first, stranger = run.connect(), run.connect(None)
    second = run.connect()
    assert (stranger.read(), run.connect(None).read()) == (None, None)
    assert first.lockstep(body(HAM)) + second.lockstep(body(HAM)) == [0, 0]


def test_a_centre_that_stands_still_slows_the_sender_down(start):
    run = start()
    wire, big = run.connect(), bytes(Pdu(0x10200, 0, 1, bytes(60_000)))
    run.centre.answering.clear()
    wire.socket.settimeout(0.5)
    with pytest.raises(TimeoutError):
        wire.socket.sendall(big * 1000)
    (relay,) = run.proxy.hub.relays
    assert relay.centre.transport.get_write_buffer_size() < 1 << 20


def test_when_the_centre_goes_nothing_is_acknowledged_and_the_sender_can_bind_again(start):
    run = start()
    wire = run.connect()
    run.centre.answering.clear()
    wire.send(SUBMIT, body(HAM))
    eventually(run.centre.bodies)
    run.centre.wires[0].close()
    assert wire.read() is None
    assert run.verdicts(1)[0]["id"].startswith("acme/")
    run.centre.answering.set()
    assert run.connect().lockstep(body(HAM)) == [0]


def test_a_bind_fails_while_the_centre_is_down(start):
    with rig.Centre() as gone:
        run = start(centre=gone)
    wire = run.connect(None)
    assert (wire.ask(BIND, rig.bind_body("acme")).status, wire.read()) == (0x0D, None)


def test_a_sender_that_stops_writing_still_gets_its_answers(start):
    wire = start(hold_seconds=5).connect()
    wire.send(SUBMIT, body(HAM), parts("meet", "at noon")[0])
    wire.socket.shutdown(socket.SHUT_WR)
    assert [pdu.body for pdu in iter(wire.read, None)] == [b"m1\0", b"m2\0"]


def test_stopping_waits_for_answers_under_way_and_defers_new_messages(start):
    run = start()
    wire = run.connect()
    run.centre.answering.clear()
    wire.send(SUBMIT, body(HAM))
    eventually(run.centre.bodies)
    run.begin_stopping()
    eventually(lambda: next(iter(run.proxy.hub.relays))._close_by)
    assert wire.lockstep(body(HAM)) == [0x58]
    run.centre.answering.set()
    assert [pdu.body for pdu in iter(wire.read, None)] == [b"m1\0"]


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    options = "-x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -subj /CN=test"
    names = "subjectAltName=DNS:localhost,IP:127.0.0.1"
    subprocess.run([program("openssl"), "req", *options.split(), "-addext", names], cwd=folder, check=True)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(folder / "cert.pem", folder / "key.pem")
    return str(folder / "cert.pem"), str(folder / "key.pem"), context


def test_both_sides_can_use_tls(start, certificate):
    cert, key, context = certificate
    run = start(centre=rig.Centre(context), cert_file=cert, key_file=key, centre_tls=Tls(ca_file=cert))
    wire = run.connect(context=ssl.create_default_context(cafile=cert))
    assert wire.statuses(body(SPAM), *[body(HAM)] * 500) == [BLOCKED] + [0] * 500


def test_no_password_goes_to_a_centre_whose_certificate_is_not_trusted(start, certificate):
    run = start(centre=rig.Centre(certificate[2]), centre_tls=Tls())
    assert run.connect(None).ask(BIND, rig.bind_body("acme")).status == 0x0D
    assert run.centre.seen == []


@pytest.mark.parametrize("address", [{"centre": "smsc.example:2775"}, {"listen": "0.0.0.0:2775"}])
def test_plain_text_off_loopback_needs_a_setting(address):
    with pytest.raises(msgspec.ValidationError, match="allow_plaintext"):
        msgspec.convert(address, Smpp)
    assert msgspec.convert({**address, "allow_plaintext": True}, Smpp).allow_plaintext


@contextmanager
def smpplib_client(port):
    with smpplib.client.Client("127.0.0.1", port, timeout=20, allow_unknown_opt_params=True) as client:
        client.connect()
        client.bind_transceiver(system_id="acme", password=rig.PASSWORD)
        yield client


def test_smpplib_sends_receives_and_is_refused(start):
    run, long = start(hold_seconds=0.01), ["meet at {noon} for 5€ " * 10, "Привет, встретимся в полдень 🎁 " * 5]

    def send(text):
        pieces, coding, esm_class = smpplib.gsm.make_parts(text)
        for piece in pieces:
            fields = {"short_message": piece, "data_coding": coding, "esm_class": esm_class}
            client.send_message(source_addr="shop", destination_addr="447700900123", **fields)
            yield client.read_pdu().status

    with smpplib_client(run.port) as client:
        assert [list(send(text)) for text in (HAM, SPAM, *long)] == [[0], [BLOCKED], [0, 0], [0, 0, 0]]
        assert set(long) < set(run.scored)
        received = []
        client.set_message_received_handler(lambda pdu: received.append(pdu.short_message))
        run.centre.wires[0].send(DELIVER, body(SPAM), body(HAM))
        client.read_once()
        assert received == [HAM.encode()]
    assert run.centre.seen[-1].command == UNBIND
    assert sorted(run.actions()).count("block") == 2
