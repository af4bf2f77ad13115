import msgspec
import numpy as np
import pytest

from benchmarks import mining
from hushfilter.learning.dictionary import STOP_WORDS
from hushfilter.privacy.campaigns import columns_of, mine, reports_needed
from hushfilter.privacy.distortion import distort, fault
from hushfilter.privacy.itemsets import pack
from hushfilter.privacy.vocabulary import Vocabulary, english
from hushfilter.reports import Reporter
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.reports import PRESETS, Distortion, Report
from tests.needs import corpus


def test_the_vocabulary_is_fixed():
    """Reporters and miners must agree on it, so a change needs a new file beside this one."""
    assert (len(english().words), english().digest) == (512, "e1c5614da9ce0d85")
    assert STOP_WORDS.isdisjoint(english().words)


def test_a_report_keeps_the_rarest_words():
    rows = Vocabulary(["call", "free", "prize", "parcel"]).encode(
        [["parcel", "call", "zebra", "prize", "prize"], []], 2
    )
    assert rows.tolist() == [[False, False, True, True], [False] * 4]


@pytest.mark.parametrize("words", [["a", "b"], ["a", "b", "a"], ["a", "b", "4829"], ["a", "b", "Two words"]])
def test_a_bad_vocabulary_is_refused(words):
    with pytest.raises(HushfilterError, match="vocabulary"):
        Reporter(vocabulary=words)


def test_the_presets_spend_what_they_say():
    assert [round(preset.epsilon, 1) for preset in PRESETS.values()] == [6.0, 17.6, 35.2]
    assert Reporter().epsilon == PRESETS["strong"].epsilon <= 6
    assert round(Distortion(0.9, 0.9).mask_privacy(0.01), 1) == 83.3


def test_a_distortion_that_leaves_no_signal_is_refused():
    with pytest.raises(ValueError, match="more than 1"):
        Distortion(0.5, 0.5)


def test_ones_and_zeros_are_kept_at_their_own_rates():
    bits = np.repeat([[True], [False]], 100_000, axis=1)
    seen = distort(bits, PRESETS["strong"], np.random.default_rng(0).bytes)
    assert seen.mean(axis=1) == pytest.approx([0.5, 0.12], abs=0.005)


def test_each_report_is_fresh_and_holds_no_word():
    reporter = Reporter()
    records = [reporter.report("Your parcel is held, pay the customs fee") for _ in range(2)]
    first, second = (msgspec.json.decode(record, type=Report) for record in records)
    assert first.id != second.id
    assert first.bits != second.bits
    assert b"customs" not in records[0]
    assert (first.epsilon, fault(first, english(), "strong")) == (5.98, None)


@pytest.mark.parametrize("text", ["Prize! Your OTP is 482913", "refund to 4111 1111 1111 1111"])
def test_a_level_4_text_gives_no_report(text):
    assert Reporter().report(text) is None


@pytest.mark.parametrize(("name", "share", "reports"), mining.PLANTINGS)
def test_a_planted_campaign_is_found(name, share, reports):
    corpus("SMSSpamCollection")
    result = mining.planted(name, share, reports, 20)
    assert result["found"] >= 0.9
    assert result["false_triples"] <= 0.01
    assert result["ham_matched"] <= 0.001


def test_a_strong_report_seldom_gives_its_text_away():
    corpus("SMSSpamCollection")
    assert mining.recognition("strong", 3) <= 0.1 < mining.recognition("paper", 1)


@pytest.mark.parametrize("reports", [0, 1, 50, 3000])
def test_noise_alone_makes_no_campaign(reports):
    noise = distort(np.zeros((reports, 512), bool), PRESETS["strong"], np.random.default_rng(0).bytes)
    result = mine(
        columns_of([row.tobytes() for row in np.packbits(noise, axis=1)], english()), english(), "strong", 0.05
    )
    assert (result.reports, result.campaigns) == (reports, ())


def test_the_reports_needed_are_enough_and_a_quarter_are_not():
    preset, vocabulary, entropy = PRESETS["strong"], Vocabulary(list("abcdef")), np.random.default_rng(0).bytes

    def found(reports):
        rows = np.zeros((reports, 6), bool)
        rows[: reports // 10, :3] = True
        trials = [mine(pack(distort(rows, preset, entropy)), vocabulary, "strong", 0.1) for _ in range(100)]
        return sum(bool(trial.campaigns) for trial in trials)

    assert found(reports_needed(preset, 0.1)) >= 85
    assert found(reports_needed(preset, 0.1) // 4) <= 50


def test_overlapping_signatures_make_one_campaign():
    vocabulary = Vocabulary(list("abcdefgh"))
    rows = vocabulary.encode(["abcd"] * 50 + ["abce"] * 30 + ["fgh"] * 20, 8)
    first, second = mine(pack(rows), vocabulary, None, 0.2).campaigns
    assert [("".join(each.words), each.support) for each in first.signatures] == [("abcd", 0.5), ("abce", 0.3)]
    assert ("".join(first.words), "".join(second.words)) == ("abcde", "fgh")


def test_a_flood_of_sets_raises_the_share():
    rows = np.zeros((640, 512), bool)
    rows[:32, :100] = True
    result = mine(pack(rows), english(), None, 0.05)
    assert result.share == 0.2
