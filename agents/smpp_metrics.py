"""The SMPP proxy's own metrics. Every label comes from a fixed list: none names an account or a message."""

from collections.abc import Iterator

from prometheus_client import Metric

from hushfilter.agents.metrics_families import counter, gauge, histogram
from hushfilter.agents.smpp_gate import REASSEMBLY, Gate
from hushfilter.streams.smpp_relay import EVENTS, OUTCOMES, Hub

SIDES = {"sender": False, "centre": True}


def of_hub(hub: Hub) -> Iterator[Metric]:
    binds = sum(relay.source is not None for relay in hub.relays)
    events = {event: hub.events[event] for event in EVENTS}
    pdus = {(side, outcome): hub.pdus[inbound, outcome] for side, inbound in SIDES.items() for outcome in OUTCOMES}
    yield gauge("smpp_connections", "Senders' connections that are open.", len(hub.relays))
    yield gauge("smpp_binds", "Open connections whose bind the SMS centre accepted.", binds)
    yield counter("smpp_connection_events", "Binds, and connections that the proxy closed.", events, "event")
    yield counter("smpp_pdus", "PDUs, by where they came from and what became of them.", pdus, "from", "outcome")


def of_gate(gate: Gate) -> Iterator[Metric]:
    events = {event: gate.reassembly[event] for event in REASSEMBLY}
    yield gauge("smpp_enforcing", "Whether a message can be blocked just now.", gate.enforcing)
    yield gauge("smpp_held_messages", "Messages whose parts wait for the rest.", len(gate.holds))
    yield gauge("smpp_parts_bytes", "Memory that remembered parts take.", gate.chains.bytes)
    yield counter("smpp_reassembly_events", "What became of messages in several parts.", events, "event")
    yield counter("smpp_fail_open", "Errors in the proxy, each of which let messages through.", gate.errors)
    yield histogram(
        "smpp_latency_seconds", "From reading a message to forwarding, refusing or holding it.", gate.latency
    )


def of_outbox(queued: int, dropped: int) -> Iterator[Metric]:
    yield gauge("smpp_queued_verdicts", "Verdicts that wait for the log.", queued)
    yield counter("smpp_dropped_verdicts", "Verdicts lost because their queue was full.", dropped)
