import json

import msgspec
import numpy as np
import pytest

from hushfilter.agents.miner import MINE_SECONDS, Miner
from hushfilter.privacy.vocabulary import english
from hushfilter.reports import bits_of
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.reports import PRESETS, Campaigns, Mining, Report
from hushfilter.schemas.topics import Topic
from hushfilter.streams.embedded import Row
from hushfilter.streams.log import Batch
from hushfilter.streams.store import Store

PARCEL, PRIZE = "parcel customs fee", "jackpot lottery winner"


def records(text, size, first=0):
    rows = bits_of([text] * size, english(), PRESETS["paper"], np.random.default_rng(first).bytes)
    fixed = {"vocabulary": english().digest, "preset": "paper"}
    return [msgspec.json.encode(Report(id=id_, bits=row.tobytes(), **fixed)) for id_, row in enumerate(rows, first)]


class Bench:
    def __init__(self, path, **settings):
        self.now = 0
        self.miner = Miner("carrier", Store(path), english(), Mining("paper", 0.3, **settings), lambda: self.now)

    def posts(self, values):
        (source,) = self.miner.sources
        start = source.position()
        entries = [Row(offset, value) for offset, value in enumerate(values, start)]
        return source.absorb(Batch(entries, start, start, start + len(values)))

    def feed(self, values):
        return [json.loads(letter) for post in self.posts(values) for letter in post.values]

    def publish(self, after=MINE_SECONDS):
        self.now += after
        posts = list(self.miner.publish(self.now))
        assert all(post.topic is Topic.CAMPAIGNS for post in posts)
        return [msgspec.json.decode(value, type=Campaigns) for post in posts for value in post.values]


def found(result):
    return [" ".join(campaign.words) for campaign in result.campaigns]


def test_a_campaign_is_published_with_its_error_bars():
    bench = Bench(None)
    bench.feed(records(PARCEL, 400) + records("hello", 400, 400))
    (result,) = bench.publish()
    assert (result, found(result), result.epsilon) == (bench.miner.latest, ["customs fee parcel"], 35.16)
    (signature,) = result.campaigns[0].signatures
    assert 0.4 < signature.low < 0.5 < signature.high < 0.6


@pytest.mark.parametrize("secret", ["your code is 483920", "card 4111 1111 1111 1111"])
def test_a_planted_code_or_card_reaches_no_campaign(secret):
    bench = Bench(None)
    bench.feed(records(f"{PRIZE} {secret}", 400) + records(PARCEL, 400, 400))
    (result,) = bench.publish()
    assert (result.reports, found(result)) == (400, ["customs fee parcel"])


def test_it_publishes_only_news_and_not_too_often():
    bench = Bench(None)
    assert [result.reports for result in bench.publish()] == [0]
    assert bench.publish() == []
    bench.feed(records(PARCEL, 5))
    assert bench.publish(after=1) == []
    assert [result.reports for result in bench.publish()] == [5]


def test_a_report_counts_once_across_repeats_and_restarts(tmp_path):
    sent = records(PARCEL, 300)
    Bench(tmp_path / "state").feed(sent[:200] + sent[:50])
    bench = Bench(tmp_path / "state")
    assert bench.miner.position == 250
    bench.feed([b"[" + b",".join(sent[100:]) + b"]"])
    assert bench.publish()[0].reports == 300


def test_a_crash_before_the_dead_letters_are_delivered_reads_the_batch_again(tmp_path):
    next(Bench(tmp_path / "state").posts([b"junk", *records(PARCEL, 3)]))
    assert Bench(tmp_path / "state").miner.position == 0


def test_old_reports_slide_out_by_number_and_by_age():
    bench = Bench(None, window_reports=300, window_hours=1)
    bench.feed(records(PARCEL, 300))
    assert found(bench.publish()[0]) == ["customs fee parcel"]
    bench.feed(records(PRIZE, 290, 300))
    (result,) = bench.publish()
    assert (result.reports, found(result)) == (300, ["jackpot lottery winner"])
    (result,) = bench.publish(after=3600)
    assert (result.reports, found(result)) == (0, [])


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"preset": "strong"}, "preset is strong"),
        ({"vocabulary": "other"}, "vocabulary is not"),
        ({"bits": b"\0"}, "512 bits"),
        ({"bits": b"\xff" * 64}, "more ones"),
        ({"text": "hello"}, "unknown field"),
        ({"version": 2}, "version"),
    ],
)
def test_a_bad_report_is_a_dead_letter_and_its_neighbours_count(change, reason):
    bench, (good, other) = Bench(None), map(json.loads, records(PARCEL, 2))
    (letter,) = bench.feed([msgspec.json.encode([good, other | change])])
    assert reason in letter["reason"]
    assert (letter["items"], bench.publish()[0].reports) == ([1], 1)


def test_a_window_of_another_preset_is_refused(tmp_path):
    Bench(tmp_path / "state")
    with pytest.raises(HushfilterError, match="preset paper"):
        Miner("carrier", Store(tmp_path / "state"), english(), Mining())
