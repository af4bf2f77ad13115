"""From plain numbers and tallies to Prometheus's families. Every name gets the prefix `hushfilter_` here."""

from collections.abc import Mapping
from itertools import accumulate
from typing import Any

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.utils import floatToGoString

from hushfilter.agents.tally import Tally

PREFIX = "hushfilter_"

#: One number; or one for each value of a label, or for each tuple of values of several. None has no sample.
Values = float | Mapping[Any, float] | None


def gauge(name: str, meaning: str, values: Values, *labels: str) -> Metric:
    return _filled(GaugeMetricFamily(PREFIX + name, meaning, labels=labels), values)


def counter(name: str, meaning: str, values: Values, *labels: str) -> Metric:
    return _filled(CounterMetricFamily(PREFIX + name, meaning, labels=labels), values)


def histogram(name: str, meaning: str, tallies: Tally | Mapping[str, Tally], *labels: str) -> Metric:
    family = HistogramMetricFamily(PREFIX + name, meaning, labels=labels)
    for key, tally in tallies.items() if isinstance(tallies, Mapping) else [("", tallies)]:
        edges = [*map(floatToGoString, tally.edges), "+Inf"]
        family.add_metric([key], list(zip(edges, accumulate(tally.counts.tolist()), strict=True)), tally.sum)
    return family


def _filled(family: GaugeMetricFamily | CounterMetricFamily, values: Values) -> Metric:
    if isinstance(values, Mapping):
        for key, value in values.items():
            family.add_metric([key] if isinstance(key, str) else key, float(value))
    elif values is not None:
        family.add_metric([], float(values))
    return family
