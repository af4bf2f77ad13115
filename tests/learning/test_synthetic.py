import random
import re
from collections import Counter

import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import Pipeline, make_pipeline

from hushfilter.learning.synthetic import CAMPAIGNS, Sms, scam, traffic, wanted
from hushfilter.learning.synthetic_texts import SCAMS, SLOTS, WANTED


@pytest.fixture(scope="module")
def messages() -> list[Sms]:
    return traffic(random.Random(0), 20_000, CAMPAIGNS)


def naive_bayes(messages: list[Sms]) -> Pipeline:
    model = make_pipeline(CountVectorizer(binary=True), MultinomialNB())
    return model.fit([sms.text for sms in messages], [sms.spam for sms in messages])


def test_a_seed_replays_the_same_traffic() -> None:
    first, again, other = (traffic(random.Random(seed), 200, CAMPAIGNS) for seed in (1, 1, 2))
    assert first == again != other


def test_every_kind_appears_and_only_campaigns_are_spam(messages: list[Sms]) -> None:
    assert {sms.kind for sms in messages if sms.spam} == set(CAMPAIGNS)
    assert {sms.kind for sms in messages if not sms.spam} == {"chat", "code", "bank", "parcel", "appointment"}


@pytest.mark.parametrize("share", [0, 0.2, 1])
def test_traffic_has_the_size_share_and_campaigns_asked_for(share: float) -> None:
    sent = traffic(random.Random(0), 2000, CAMPAIGNS[:2], share)
    spam = [sms.kind for sms in sent if sms.spam]
    assert len(sent) == 2000
    assert len(spam) == pytest.approx(2000 * share, rel=0.15)
    assert set(spam) <= set(CAMPAIGNS[:2])


def test_traffic_without_campaigns_is_all_wanted() -> None:
    assert not any(sms.spam for sms in traffic(random.Random(0), 100, []))


@pytest.mark.parametrize(
    ("size", "campaigns", "share", "reason"),
    [
        (-1, CAMPAIGNS, 0.2, "size"),
        (1, CAMPAIGNS, 1.5, "spam_share"),
        (1, CAMPAIGNS, float("nan"), "spam_share"),
        (0, ["chat"], 0.2, "unknown campaign 'chat'"),
    ],
)
def test_bad_arguments_are_refused_with_the_reason(size: int, campaigns: list[str], share: float, reason: str) -> None:
    with pytest.raises(ValueError, match=reason):
        traffic(random.Random(0), size, campaigns, share)


def test_a_bare_name_is_not_read_as_a_sequence_of_letters() -> None:
    with pytest.raises(TypeError, match="sequence of names"):
        traffic(random.Random(0), 1, "unpaid toll")


def test_an_unknown_campaign_lists_the_known_ones() -> None:
    with pytest.raises(ValueError, match="unpaid toll"):
        scam(random.Random(0), "toll")


def test_templates_close_every_bracket() -> None:
    kinds = [*SCAMS.values(), *(kind for _, kind in WANTED.values())]
    for template in [*SLOTS.values(), *(template for kind in kinds for template in kind.templates)]:
        assert template.count("[") == template.count("]"), template
        assert template.count("{") == template.count("}"), template


def test_texts_fit_two_segments_and_show_no_template_syntax(messages: list[Sms]) -> None:
    for sms in messages:
        assert 0 < len(sms.text) <= 306
        assert not re.search(r"[\[\]{}|#]|\s\s|^\s|\s$", sms.text), sms.text


def test_every_domain_is_reserved(messages: list[Sms]) -> None:
    endings = {ending for sms in messages for ending in re.findall(r"(?:\w\.[\w-]*)*\w\.([A-Za-z]+)", sms.text)}
    assert endings == {"example"}


def test_every_phone_number_is_fictional(messages: list[Sms]) -> None:
    numbers = [number for sms in messages for number in re.findall(r"(?<![\w/])\d(?:[ -]?\d){9,}", sms.text)]
    assert numbers
    for number in numbers:
        assert re.match(r"(0|44)7700 ?900\d{3}|020 7946 0\d{3}|\d{3}-555-01\d\d", number), number


def test_wanted_texts_seldom_repeat(messages: list[Sms]) -> None:
    sent = Counter(sms.kind for sms in messages)
    distinct = Counter(sms.kind for sms in set(messages))
    assert all(distinct[kind] > 0.9 * sent[kind] for kind in WANTED)


@pytest.mark.parametrize("campaign", CAMPAIGNS)
def test_a_campaign_has_thousands_of_texts(campaign: str) -> None:
    rng = random.Random(0)
    assert len({scam(rng, campaign).text for _ in range(4000)}) > 2000


@pytest.mark.parametrize("campaign", CAMPAIGNS[:4])
def test_a_disguised_campaign_is_missed_until_it_is_reported(campaign: str) -> None:
    rng = random.Random(0)
    known = traffic(rng, 5000, [other for other in CAMPAIGNS if other != campaign])
    reports = [scam(rng, campaign) for _ in range(60)]
    fresh = [scam(rng, campaign).text for _ in range(300)]
    before, after = naive_bayes(known), naive_bayes(known + reports)
    assert before.predict(fresh).mean() < 0.4
    assert after.predict(fresh).mean() > 0.95
    assert after.predict([wanted(rng).text for _ in range(1000)]).mean() < 0.01
