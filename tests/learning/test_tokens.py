"""How texts are read. Every sample text is synthetic."""

import hashlib
import random
import re

import numpy as np
import pytest

from hushfilter.learning import make_unicode, tokens
from hushfilter.learning.features import WORDS, extract, names
from hushfilter.learning.glyphs import load_table

PIECES = [
    *"aAcsdl013479 .-@/:$[](')_\0\n\u200b\u200d\u0301\u202e\ud83d\U0010ffffоеПтßﬃ𝐜你สゆम्👍",
    *["www", " dot ", "[.]", "(at)", "xn--", "http://", ".com", ".co.uk", "c a s h", "fr33", "4ve"],
]


def buckets(text):
    return extract([text]).buckets.tolist()


def words(text):
    return [name for name in names(text) if not re.fullmatch(r"\[.+\]", name)]


def evasions(text):
    return {bucket for bucket in buckets(text) if bucket < tokens.LINK}


def jumble(count):
    """Python promises the same `random()` in every version, but not the same `choices`."""
    draw = random.Random(0).random
    return ["".join(PIECES[int(draw() * len(PIECES))] for _ in range(int(draw() * 30))) for _ in range(count)]


@pytest.mark.parametrize(
    ("disguised", "plain", "signal"),
    [
        ("vou\u200bcher", "voucher", tokens.INVISIBLE),
        ("vou\xadch\U000e0061er", "voucher", tokens.INVISIBLE),
        ("c\u0336a\u0336s\u0336h\u0336", "cash", tokens.INVISIBLE),
        ("中\u200b奖", "中奖", tokens.INVISIBLE),
        ("t\u043ell f\u0435\u0435", "toll fee", tokens.MIXED_SCRIPT),
        ("claim your \u0441\u0430\u0455\u04bb", "claim your cash", tokens.MIXED_SCRIPT),
        ("Ваш пpиз ждёт", "Ваш приз ждёт", tokens.MIXED_SCRIPT),
        ("𝐜𝐚𝐬𝐡", "cash", tokens.STYLED_LETTERS),
        ("ⓒⓐⓢⓗ", "cash", tokens.STYLED_LETTERS),
        ("🅲🅰🆂🅷", "cash", tokens.STYLED_LETTERS),
        ("ᴄᴀꜱʜ", "cash", tokens.STYLED_LETTERS),
        ("c a s h", "cash", tokens.SPELLED_OUT),
        ("win a c.a.s.h prize", "win a cash prize", tokens.SPELLED_OUT),
        ("c - a - s - h", "cash", tokens.SPELLED_OUT),
        ("I  w o n  f r e e", "I  won  free", tokens.SPELLED_OUT),
        ("fr33 c4sh", "free cash", tokens.LEETSPEAK),
        ("c1aim ca$h priz3", "claim cash prize", tokens.LEETSPEAK),
        ("w1n a mob1le at the sa1e, ca11", "win a mobile at the sale, call", tokens.LEETSPEAK),
        ("example[.]net", "example.net", tokens.MASKED_LINK),
        ("example dot net", "example.net", tokens.MASKED_LINK),
        ("example (dot) net", "example.net", tokens.MASKED_LINK),
        ("http://bank.example@example.net", "http://example.net", tokens.MASKED_LINK),
        ("http://bank.example:80@example.net", "http://example.net", tokens.MASKED_LINK),
        ("xn--mnchen-3ya.com", "münchen.com", tokens.MASKED_LINK),
    ],
)
def test_a_disguise_reads_as_the_plain_text_and_is_evidence_itself(disguised, plain, signal):
    assert not evasions(plain)
    assert set(buckets(disguised)) == {*buckets(plain), signal}


@pytest.mark.parametrize(
    ("written", "plain"),
    [("ｃａｓｈ", "cash"), ("cásh", "cash"), ("straße", "strasse"), ("c4sh", "cash"), ("fr33", "free")],
)
def test_everyday_variants_read_as_the_plain_text_without_evidence(written, plain):
    assert buckets(written) == buckets(plain)


@pytest.mark.parametrize(
    "text",
    [
        "our family 👨\u200d👩\u200d👧 ❤\ufe0f",
        "می\u200cخواهم بروم",
        "क्\u200dष नमस्ते",
        "שלום \u200eiPhone",
        "Привет, как дела? Нет, это iPhone с чехлом",
        "нет, Samsung Galaxy",
        "Пиши в Viberе",
        "Καλημέρα, το email σου",
        "Chúc mừng năm mới",
        "u r a star, i'm a fan",
        "the U.S.A. at 5 p.m.",
        "1 2 3 4 5",
        "gr8, c u b4 2moro, wait4you",
        "join the dot to the line",
        "that\x92s well\xf0\x9f\x91\x8d",
        "Ⓜ\ufe0f to the park",
    ],
)
def test_honest_writing_is_no_evidence(text):
    assert not evasions(text)


def test_real_russian_stays_as_it_is():
    assert words("Сор и роса, ok") == ["сор", "и", "роса", ",", "ok"]


def test_times_and_codes_stay_numbers_even_beside_leetspeak():
    assert words("fr33 c4sh 4pm B12") == ["free", "cash", "pm", "b"]
    assert {"[1-digit number]", "[2-digit number]"} < set(names("4pm B12"))


@pytest.mark.parametrize(
    ("text", "host"),
    [
        ("see https://login.secure.example.net/a.b?c", "example.net"),
        ("www.shop.example.co.uk", "example.co.uk"),
        ("bank.example@example.net", "example.net"),
        ("hxxp://example[.]top", "example.top"),
        ("at example.com.Then call", "example.com"),
        ("xn--pypal-4ve.com", "p\u0430ypal.com"),
        *[(f"{label.encode('idna').decode()}.com", f"{label}.com") for label in ("пример", "例子测试", "bücher-über")],
    ],
)
def test_a_link_gives_its_real_domain(text, host):
    assert [word for word in words(text) if "." in word[1:]] == [host]


def test_an_imitation_is_not_the_domain_that_it_imitates():
    hosts = [
        buckets(f"{name}.com")[tokens.FORM_FEATURES] for name in ("paypal", "paypaI", "páypal", "pаypal", "paypa1")
    ]
    assert len(set(hosts)) == len(hosts)


@pytest.mark.parametrize("shape", ["Code ######", "call +44 ### #######", "£#,###.## at ##:##", "G-###### a#.com/x#y"])
def test_the_digits_of_a_number_never_enter_a_hash(shape):
    rng = random.Random(0)
    texts = [re.sub("#", lambda _: rng.choice("0123456789٣५９"), shape) for _ in range(50)]
    assert len({tuple(buckets(text)) for text in texts}) == 1


@pytest.mark.parametrize("user", ["Ann.O'Neil+sms", "a_b-77", "c4sh", "иван", "张三", "bank.com"])
def test_the_user_of_an_address_never_enters_a_hash(user):
    assert buckets(f"write to {user}@example.net now") == buckets("write to x@example.net now")


def test_a_word_counts_by_its_first_five_letters():
    assert buckets("voucher") == buckets("vouchers") != buckets("voucers")


def test_scripts_without_spaces_are_cut_small():
    assert words("你好 ありが") == ["你", "好", "あ", "あり", "りが"]


@pytest.mark.parametrize("text", ["", " \n", "\u200b\0"])
def test_a_blank_text_has_no_features(text):
    assert buckets(text) == []


def test_a_bare_text_is_refused():
    with pytest.raises(TypeError, match="not one text"):
        extract("hello")


def test_a_text_reads_the_same_alone_and_in_any_batch():
    texts = jumble(3000)
    starts, found = extract(texts)
    for text, first, end in zip(texts, starts, starts[1:], strict=False):
        alone = buckets(text)
        assert found[first:end].tolist() == alone
        assert len(set(alone)) == len(alone) == len(names(text))


@pytest.mark.parametrize("piece", [*PIECES, "a ", "a.", "a@", "a1", "a-", "1@a.a", "xn--a.", "a dot "])
def test_the_longest_texts_have_bounded_features(piece):
    assert 1 <= len(buckets("a" + piece * (40_000 // len(piece)))) <= tokens.MAX_KEPT


def test_what_is_cut_short_says_so():
    many = "".join(map(chr, range(0x4E00, 0x5200)))
    assert len(buckets(many)) == tokens.MAX_KEPT
    assert evasions(many) == evasions("a " + " " * 70_000 + "cash") == {tokens.TOO_LONG}


def test_the_stored_table_is_the_generated_one():
    assert np.array_equal(load_table(), make_unicode.build_table())


def test_the_specification_is_frozen():
    """If this fails, members on different versions would add counts that mean different things."""
    starts, found = extract(jumble(3000))
    readings = hashlib.sha256(starts.astype("<i8").tobytes() + found.astype("<u2").tobytes()).hexdigest()
    assert (WORDS.digest[:16], readings[:16]) == ("9394ff99582c3cd2", "c8e07539b6598138")
