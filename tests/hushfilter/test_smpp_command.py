"""`hushfilter smpp` as an operator runs it."""

import json
import os
import sqlite3
import subprocess
import urllib.parse
import urllib.request
from contextlib import ExitStack, closing

import pytest

from hushfilter.schemas.topics import Topic
from tests import smpp_rig as rig
from tests.broker import free_port, listening
from tests.needs import program
from tests.processes import eventually, run
from tests.smpp_rig import HAM, SPAM, body

KANNEL = """
group = core
admin-port = {admin}
admin-interface = 127.0.0.1
admin-password = unused
smsbox-port = {boxes}
smsbox-interface = 127.0.0.1
box-allow-ip = 127.0.0.1

group = smsc
smsc = smpp
host = 127.0.0.1
port = {proxy}
transceiver-mode = true
smsc-username = kannel
smsc-password = {password}
system-type = test
enquire-link-interval = 1
reconnect-delay = 1
max-pending-submits = {window}

group = smsbox
bearerbox-host = 127.0.0.1
sendsms-port = {http}
sendsms-interface = 127.0.0.1

group = sendsms-user
username = test
password = test
concatenation = true
max-messages = 10

group = sms-service
keyword = default
text = "got %a"
"""


@pytest.fixture
def home(tmp_path):
    return rig.carrier(tmp_path / "trial")


@pytest.fixture
def centre():
    with rig.Centre() as started:
        yield started


def start(agents, home, centre, *options, environment=None):
    addresses = "--listen", "127.0.0.1:0", "--centre", centre.address, "--port", 0
    proxy = agents.start("smpp", home.folder, *addresses, *options, env=os.environ | (environment or {}))
    return proxy, *rig.ports_of(proxy)


def verdicts(home):
    with closing(sqlite3.connect(home.folder.parent / "log.sqlite")) as log:
        topic = home.cluster(shared=False).name(Topic.VERDICTS)
        rows = log.execute("SELECT value FROM records WHERE topic = ? ORDER BY offset", [topic])
        return [json.loads(value) for (value,) in rows]


def get(port, path):
    with urllib.request.urlopen(f"http://127.0.0.1:{port}{path}") as page:
        return page.read().decode()


def test_it_follows_the_model_publishes_and_outlasts_its_log(agents, home, centre):
    proxy, port, web = start(agents, home, centre, "--enforce", "--block-status", "0x400")
    wire = rig.connect(port)
    assert wire.lockstep(body(SPAM)) == [0]
    rig.approve(home, *rig.synthetic_model(home))
    eventually(lambda: "filtering with model" in proxy.output)
    assert wire.lockstep(body(SPAM), body(HAM)) == [0x400, 0]
    eventually(lambda: len(verdicts(home)) == 3)
    assert [(each["id"][:4], each["action"]) for each in verdicts(home)] == [
        ("m1", "allow"),
        ("acme", "block"),
        ("m2", "allow"),
    ]
    metrics = get(web, "/metrics")
    assert 'hushfilter_smpp_pdus_total{carrier="carrier-1",from="sender",outcome="blocked",role="smpp"} 1.0' in metrics

    with closing(sqlite3.connect(home.folder.parent / "log.sqlite")) as log:
        log.execute("BEGIN IMMEDIATE")
        assert wire.lockstep(body(HAM)) == [0]
        eventually(lambda: 'queued_verdicts{carrier="carrier-1",role="smpp"} 0' in get(web, "/metrics"))
        assert (wire.lockstep(body(SPAM)), len(verdicts(home))) == ([0x400], 3)
    eventually(lambda: len(verdicts(home)) == 5)

    with rig.admin_of(home) as admin:
        admin.delete([Topic.VERDICTS])
        assert wire.lockstep(body(HAM)) == [0]
        eventually(lambda: "relaying goes on" in proxy.output)
        assert wire.lockstep(body(SPAM)) == [0x400]
        admin.create([Topic.VERDICTS], 1)
    eventually(lambda: len(verdicts(home)) == 2)
    assert wire.lockstep(body(HAM)) == [0]
    assert (proxy.stop(), wire.read(), len(verdicts(home))) == (0, None, 3)
    assert not any(secret in proxy.output + metrics for secret in (rig.PASSWORD, "zonk", "noon", "447700900123"))

    settings, no_broker = home.folder / "settings.toml", f'kafka = "127.0.0.1:{free_port()}"'
    settings.write_text(settings.read_text().replace('embedded = "../log.sqlite"', no_broker))
    proxy, port, _ = start(agents, home, centre, environment={"HUSHFILTER_SMPP__ENFORCE": "true"})
    wire = rig.connect(port)
    assert wire.lockstep(body(SPAM), body(HAM)) == [0x45, 0]
    run("switch", home.folder, "off", check=False)
    eventually(lambda: wire.lockstep(body(SPAM)) == [0])


def test_a_missing_or_unprotected_centre_is_named(home):
    assert "--centre HOST:PORT" in run("smpp", home.folder, check=False).stderr
    assert "allow_plaintext" in run("smpp", home.folder, "--centre", "smsc.example:2775", check=False).stderr


def test_kannel_sends_through_it_with_and_without_a_window(agents, home, centre, tmp_path):
    boxes = program("bearerbox"), program("smsbox")
    rig.approve(home, *rig.synthetic_model(home))
    proxy, port, _ = start(agents, home, centre, "--enforce", environment={"HUSHFILTER_SMPP__HOLD_SECONDS": "1"})
    eventually(lambda: proxy.running)
    first, second = rig.halves_of(SPAM)
    texts = [(HAM, 0), (SPAM, 0), (f"{HAM} {{5€}} " * 12, 0), ("Привет 🎁 " * 12, 2), (first.ljust(153) + second, 0)]
    # One part of the split spam gets out when Kannel waits for each answer.
    for window, forwarded in ((10, 5), (1, 6)):
        centre.seen.clear()
        earlier = len(verdicts(home))
        with ExitStack() as stack:
            http = start_kannel(stack, boxes, tmp_path / f"kannel-{window}.conf", proxy=port, window=window)
            for count, (text, coding) in enumerate(texts, earlier + 1):
                query = {"username": "test", "password": "test", "from": "shop", "to": f"4477{window:08}", "text": text}
                get(http, "/cgi-bin/sendsms?" + urllib.parse.urlencode(query | {"coding": coding, "charset": "UTF-8"}))
                eventually(lambda count=count: len(verdicts(home)) == count)
            blocked = [each["action"] == "block" for each in verdicts(home)[earlier:]]
            assert (blocked, len(centre.bodies())) == ([False, True, False, False, True], forwarded)

            centre.wires[-1].send(rig.DELIVER, body(HAM, sender="7700900123"))
            eventually(lambda: centre.bodies()[-1].endswith(b"got meet+at+noon"))
            eventually(lambda: len(verdicts(home)) == earlier + 7)  # noqa: B023
            eventually(lambda: centre.bodies(rig.ENQUIRE))
            centre.wires[-1].close()
            eventually(lambda: len(centre.bodies(rig.BIND)) == 2)


def start_kannel(stack, boxes, path, **values):
    ports = {name: free_port() for name in ("admin", "boxes", "http")}
    path.write_text(KANNEL.format(password=rig.PASSWORD, **ports, **values))
    for box, port in zip(boxes, (ports["boxes"], ports["http"]), strict=True):
        process = stack.enter_context(subprocess.Popen([box, "-v", "2", path]))
        stack.callback(process.kill)
        eventually(lambda process=process, port=port: process.poll() is not None or listening(port), pause=0.05)
        assert process.poll() is None
    return ports["http"]
