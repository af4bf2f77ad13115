import logging

from hushfilter.agents.logs import QUIET_SECONDS, Unrepeated


def passed(name, moments, line=1, unrepeated=None):
    unrepeated = unrepeated or Unrepeated()
    records = [logging.makeLogRecord({"name": name, "lineno": line, "created": 1e9 + at}) for at in moments]
    return [at for at, record in zip(moments, records, strict=True) if unrepeated.filter(record)]


def test_an_outage_does_not_flood_the_log_and_is_still_reported():
    assert passed("aiokafka.consumer.fetcher", range(2 * QUIET_SECONDS + 1)) == [0, QUIET_SECONDS, 2 * QUIET_SECONDS]


def test_one_complaint_of_the_client_does_not_hide_another():
    unrepeated = Unrepeated()
    assert passed("aiokafka", [0, 1], 1, unrepeated) + passed("aiokafka", [2, 3], 2, unrepeated) == [0, 2]


def test_our_own_lines_are_never_dropped():
    assert passed("hushfilter.agents.aggregator", [0, 0, 1]) == [0, 0, 1]
