"""The SMPP proxy's own metrics. Every label comes from a fixed list: none names an account or a message."""

from collections.abc import Iterable, Iterator, Mapping

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric

from hushfilter.agents.smpp_gate import REASSEMBLY, Gate
from hushfilter.streams.smpp_relay import EVENTS, OUTCOMES, Hub

PREFIX = "hushfilter_smpp_"


def proxy_metrics(hub: Hub, gate: Gate, *, queued: int, dropped: int) -> Iterator[Metric]:
    gauges = (
        ("connections", "Senders' connections that are open", len(hub.relays)),
        ("binds", "Connections whose bind the SMS centre accepted", sum(r.source is not None for r in hub.relays)),
        ("enforcing", "1 while a message can be blocked", int(gate.enforcing)),
        ("held_messages", "Messages whose parts wait for the rest", len(gate.holds)),
        ("parts_bytes", "Memory that remembered parts take", gate.chains.bytes),
        ("queued_verdicts", "Verdicts that wait for the log", queued),
    )
    for name, about, value in gauges:
        yield GaugeMetricFamily(PREFIX + name, about, value)
    yield CounterMetricFamily(PREFIX + "dropped_verdicts", "Verdicts lost because the queue was full", dropped)
    yield CounterMetricFamily(PREFIX + "fail_open", "Errors in the proxy that let messages through", gate.errors)
    yield _events("connection_events", "Binds, and connections that the proxy closed", EVENTS, hub.events)
    yield _events("reassembly_events", "What became of messages in several parts", REASSEMBLY, gate.reassembly)

    pdus = CounterMetricFamily(
        PREFIX + "pdus", "PDUs by where they came from and their fate", labels=["from", "outcome"]
    )
    for inbound, side in enumerate(("sender", "centre")):
        for outcome in OUTCOMES:
            pdus.add_metric([side, outcome], hub.pdus[bool(inbound), outcome])
    yield pdus

    edges = [*map(str, gate.latency.edges.tolist()), "+Inf"]
    buckets = list(zip(edges, gate.latency.counts.cumsum().tolist(), strict=True))
    about = "From reading a message to forwarding, refusing or holding it"
    yield HistogramMetricFamily(PREFIX + "latency_seconds", about, buckets, gate.latency.sum)


def _events(name: str, about: str, events: Iterable[str], counts: Mapping[str, int]) -> Metric:
    family = CounterMetricFamily(PREFIX + name, about, labels=["event"])
    for event in events:
        family.add_metric([event], counts[event])
    return family
