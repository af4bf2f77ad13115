"""The filter's HTTP interface. A body is what a record on the topic would be: one item, or an array of them."""

import asyncio
import time
from importlib.metadata import version
from typing import Any

import msgspec
from aiohttp import web

from hushfilter.agents.filter import Filter
from hushfilter.agents.intake import UNREADABLE, reason_for
from hushfilter.agents.learner import label_type
from hushfilter.agents.web import MAX_BODY_BYTES, answer, refusal
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.profile import Table
from hushfilter.schemas.topics import MAX_RECORD_BYTES, Topic
from hushfilter.schemas.traffic import Case, CaseLabel, Label, Message, Prediction, Verdict, one_or_array
from hushfilter.streams.log import Log

MAX_ITEMS = 20_000
#: An explanation takes a hundred times as long as a verdict, and the server has one thread.
MAX_EXPLAINED = 1000
SEND_SECONDS = 5


class Problem(msgspec.Struct):
    error: str


class Accepted(msgspec.Struct):
    accepted: int


class Api:
    def __init__(self, agent: Filter, log: Log) -> None:
        self._agent, self._log = agent, log
        self._labels = msgspec.json.Decoder(one_or_array(label_type(agent.profile))).decode
        self.routes = [
            web.post("/v1/classify", self._classify),
            web.post("/v1/labels", self._label),
            web.get("/openapi.json", self._describe),
        ]

    async def _classify(self, request: web.Request) -> web.Response:
        started, body = time.monotonic(), await request.read()
        try:
            record = self._agent.intake.record(body)
        except UNREADABLE as error:
            return refusal(400, reason_for(error))
        items = record if isinstance(record, list) else [record]
        if len(items) > MAX_ITEMS:
            return refusal(413, f"a batch may have {MAX_ITEMS:,} messages")
        if len(items) > MAX_EXPLAINED and sum(getattr(item, "explain", False) for item in items) > MAX_EXPLAINED:
            return refusal(413, f"a batch may ask for {MAX_EXPLAINED:,} explanations")
        answers = self._agent.answers(items)
        response = answer(answers if items is record else answers[0])
        self._agent.latency["http"].observe_one(time.monotonic() - started)
        return response

    async def _label(self, request: web.Request) -> web.Response:
        body = await request.read()
        try:
            record = self._labels(body)
        except UNREADABLE as error:
            return refusal(400, reason_for(error))
        values = list(map(msgspec.json.encode, record if isinstance(record, list) else [record]))
        if len(values) > MAX_ITEMS or any(len(value) > MAX_RECORD_BYTES for value in values):
            return refusal(413, f"a batch may have {MAX_ITEMS:,} labels, each of {MAX_RECORD_BYTES:,} bytes")
        try:
            async with asyncio.timeout(SEND_SECONDS):
                await self._log.send(Topic.LABELS, values)
        except HushfilterError, TimeoutError:
            return refusal(503, "the labels topic cannot be reached: send the labels again, which is always safe")
        return answer(Accepted(len(values)), 202)

    async def _describe(self, _: web.Request) -> web.Response:
        return answer(openapi(table=isinstance(self._agent.profile, Table)))


def openapi(*, table: bool = False) -> dict[str, Any]:
    items: Any = (Case, Prediction, CaseLabel) if table else (Message, Verdict, Label)
    kinds = [*map(one_or_array, items), Accepted, Problem]
    schemas, components = msgspec.json.schema_components(kinds, ref_template="#/components/schemas/{name}")
    messages, verdicts, labels, accepted, problem = ({"application/json": {"schema": each}} for each in schemas)

    def failure(description: str) -> dict[str, Any]:
        return {"description": description, "content": problem}

    def post(summary: str, body: object, responses: dict[str, Any]) -> dict[str, Any]:
        refusals = {
            "400": failure("The body cannot be read. Nothing in it was used."),
            "401": failure("The token is missing or wrong."),
            "413": failure(f"More than {MAX_BODY_BYTES >> 20} MiB, or more than {MAX_ITEMS:,} items."),
        }
        request = {"required": True, "content": body}
        return {"post": {"summary": summary, "requestBody": request, "responses": responses | refusals}}

    def probe(summary: str, responses: dict[str, Any]) -> dict[str, Any]:
        return {"get": {"summary": summary, "security": [], "responses": {"200": {"description": "Yes."}} | responses}}

    stored = {
        "202": {"description": "The labels are on the labels topic.", "content": accepted},
        "503": failure("The labels topic cannot be reached. Sending again is safe."),
    }
    judged = {"200": {"description": "A verdict for each message, in order.", "content": verdicts}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "hushfilter", "version": version("hushfilter")},
        "security": [{}, {"token": []}],
        "paths": {
            "/v1/classify": post("Classify one message or a batch", messages, judged),
            "/v1/labels": post("Give, correct or withdraw labels", labels, stored),
            "/healthz": probe("Is the process alive?", {}),
            "/readyz": probe("Is there a model?", {"503": failure("No: every message is allowed unscored.")}),
        },
        "components": {"schemas": components, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }
