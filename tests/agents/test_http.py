import asyncio
import base64
import gzip

import pytest
from aiohttp import ClientSession
from openapi_spec_validator import validate

from benchmarks.rig import Rig
from hushfilter.agents.http_api import Api
from hushfilter.agents.web import probes, serving
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.settings import Web
from hushfilter.schemas.topics import Topic
from hushfilter.streams.log import UnavailableError

TOKEN = "0123456789abcdef"


@pytest.fixture
def carrier():
    rig = Rig()
    rig.round([[("win cash now", True), ("see you at six", False)]] * 3)
    return rig.carriers[0]


@pytest.fixture
def call(carrier, tmp_path):
    def request(path, token=None, **options):
        (tmp_path / "token").write_text(f"{token}\n")
        settings = Web(token_file="token" if token else None)

        async def exchange():
            routes = [*Api(carrier.filter, carrier.log).routes, *probes(lambda: None)]
            async with serving("filter", routes, settings, tmp_path, 0) as address, ClientSession() as session:
                method = "POST" if path.startswith("/v1") else "GET"
                async with session.request(method, address + path, **options) as response:
                    return response.status, await response.json()

        return asyncio.run(exchange())

    return request


def test_one_message_and_a_batch_get_the_verdicts_that_the_log_gives(call, carrier):
    batch = [{"id": "a", "text": "win cash"}, {"id": 2, "text": "see you", "explain": True}]
    carrier.write(Topic.MESSAGES, [batch])
    carrier.rig.round()
    (expected,) = carrier.read(Topic.VERDICTS)
    assert [each["spam"] for each in expected] == [True, False]
    assert call("/v1/classify", json=batch) == (200, expected)
    assert call("/v1/classify", json=batch[0]) == (200, expected[0])
    assert call("/v1/classify", json=[]) == (200, [])


def test_a_label_reaches_the_party(call, carrier):
    label = {"id": "x", "text": "parcel fee", "label": "spam"}
    assert call("/v1/labels", json=[label, label]) == (202, {"accepted": 2})
    carrier.rig.round()
    assert carrier.party.learner.book.own[:, -1].tolist() == [1, 2]


def test_a_label_that_cannot_be_stored_is_not_acknowledged(call, carrier, monkeypatch):
    async def down(topic, values):
        raise UnavailableError("down")

    monkeypatch.setattr(carrier.log, "send", down)
    assert call("/v1/labels", json={"id": 1, "text": "x", "label": "ham"})[0] == 503


async def endless():
    for _ in range(100):
        yield b" " * 65_536


@pytest.mark.parametrize(
    ("path", "options", "status", "reason"),
    [
        ("/v1/classify", {"data": b"{"}, 400, "truncated"),
        ("/v1/classify", {"json": {"id": 1}}, 400, "`text`"),
        ("/v1/labels", {"json": [{"id": 1, "text": "x", "label": "ham"}, {"id": 2, "label": "x"}]}, 400, "[1].label"),
        ("/v1/classify", {"data": gzip.compress(bytes(1 << 20)), "headers": {"Content-Encoding": "gzip"}}, 400, "JSON"),
        ("/v1/classify", {"data": endless()}, 413, "4 MiB"),
        ("/v1/classify", {"json": [{"id": 1, "text": ""}] * 20_001}, 413, "20,000"),
        ("/v1/labels", {"json": [], "headers": {"Origin": "https://site.example"}}, 403, "another site"),
        ("/v1/labels", {"json": [], "headers": {"Host": "site.example"}}, 403, "loopback"),
        ("/nowhere", {}, 404, "Not Found"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_is_refused_with_its_cause(call, carrier, path, options, status, reason):
    found, body = call(path, **options)
    assert found == status
    assert reason in body["error"]
    assert carrier.log.written(Topic.LABELS) == 2


@pytest.mark.parametrize(
    ("header", "status"),
    [
        (f"Bearer {TOKEN}", 200),
        ("Basic " + base64.b64encode(f"anyone:{TOKEN}".encode()).decode(), 200),
        (f"Bearer {TOKEN[:-1]}", 401),
        ("Basic ???", 401),
        ("", 401),
    ],
)
def test_a_token_guards_all_but_the_probes(call, header, status):
    assert call("/v1/classify", TOKEN, json=[], headers={"Authorization": header})[0] == status
    assert call("/healthz", TOKEN)[0] == 200


def test_no_address_but_loopback_goes_without_a_good_token(call):
    with pytest.raises(ValueError, match="`token_file` is needed"):
        Web(host="0.0.0.0")
    with pytest.raises(HushfilterError, match="16 characters"):
        call("/healthz", "short")


def test_the_openapi_document_is_valid(call):
    status, document = call("/openapi.json")
    validate(document)
    assert (status, set(document["paths"])) == (200, {"/v1/classify", "/v1/labels", "/healthz", "/readyz"})
