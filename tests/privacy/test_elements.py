"""Every text here is synthetic."""

import gc
import weakref

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from stdnum import luhn

from hushfilter.privacy.degree import level_of, levels, withheld
from hushfilter.privacy.elements import detect
from hushfilter.privacy.elements_sketch import sketch
from hushfilter.schemas.sensitivity import ELEMENTS, NAMES

HOLDS = {
    "code": [
        "Your OTP is 482913",
        "otp482913",
        "482913 is your Acme verification code.",
        "G-482913 is your Acme code",
        "Your code: 482 913",
        "your chat code is 482-913. Don't share it",
        "Use code 7731 to confirm your mobile number. Reply STOP to opt out.",
        "Use 482913 to verify your account",
        "Enter 4829 to log in",
        "hey the code is 4 8 2 9 1 3",
        "code 4829",
        "O.T.P. for your payment of Rs.2,500.00 at Acme on card xx1234 is 482913",
        "Your one-time password is K7F2QX",
        "Your login code:\n\n48291377",
        "Your sec\u200burity co\u200bde is ４８２９１３",
        "Your code is 482913. 20% off your first ride",
        "Your code is AB12CD",
        "verification code: ABCD-EFGH",
        "OTP to confirm your order: 482913",
        "Acme: 482913. Don't share this code",
        "Kode verifikasi Anda: 4829. Jangan berikan kepada siapa pun",
        "Mã xác thực của bạn là 482913",
        "ma xac nhan 482913",
        "【某银行】您的验证码是482913，5分钟内有效",
        "आपका ओटीपी ४८२९१३ है",
        "Tu código es 482913",
        "Ваш код: 4829",
    ],
    "password": [
        "my pin is 4829",
        "PIN:4829",
        "pin no. 4829",
        "the pin for the blue card is 4829 ok",
        "4829 is ur new PIN",
        "wifi password: sunshine",
        "the password is sunshine",
        "pw hunter22",
        "Password - Tr0ub4dor&3",
        "your password has been reset to Acme@123",
        "user bob pass: qwerty12",
        "cvv 123",
        "kata sandi anda adalah rahasia99",
        "密码是482913",
    ],
    "card": [
        "4111111111111111",
        "4111 1111 1111 1111 12/29 123",
        "use 4111-1111-1111-1111.",
        "3782 822463 10005",
        "exp 1229 4111 1111 1111 1111",
        "text me 4111111111111111",
        "card 41 11 11 11 11 11 11 11",
    ],
    "identifier": ["536-22-1234", "ssn 536221234", "passport no. K1234567", "ABCPE1234F", "11010519491231002X"],
    "account": ["GB82 WEST 1234 5698 7654 32 is mine", "de89370400440532013000", "A/c XX1234", "no rek 1234567890"],
    "balance": ["Avl Bal: Rs. 1,204.50", "your balance is $20", "余额1204元"],
    "amount": ["£5", "Rs500", "20 dollars", "Rp.45jt", "150p a week"],
    "address": ["221 Baker Street", "Apt. 4", "Jl. Merdeka No. 5", "zip 90210"],
    "phone": ["call 555 0142", "+44 20 7946 0958", "(212) 555-0142", "07400123456", "0812-3456-7890"],
    "email": ["ann.lee@example.org"],
    "health": ["she was diagnosed in spring"],
    "time": ["at 5pm", "10:30", "on 3rd March", "2/16/1990", "see you Friday"],
    "url": ["https://example.org", "example.com", "go to ex.am/x1"],
}
HARMLESS = [
    "",
    "Use code SAVE20 for 20% off",
    "Promo code 4829 ends today",
    "Your claim code is 48291",
    "zip code 90210",
    "error code 5003 again",
    "Never share your OTP. Call 1800 123 4567",
    "No OTP is needed below Rs 5000",
    "I forgot my password",
    "my password is wrong",
    "reset your password: https://example.org",
    "see example.org/pw4829",
    "spinning 4829 times",
    "4111 1111 1111 1112",
    "call +447700900127",
    "text YES to 85069 to confirm",
    "I owe you $20, ring 07400123456",
]


@pytest.mark.parametrize(("name", "text"), [(name, text) for name, texts in HOLDS.items() for text in texts])
def test_an_element_is_found_as_people_type_it(name, text):
    assert detect([text])[0, NAMES.index(name)]
    assert levels([text])[0] >= level_of(ELEMENTS[NAMES.index(name)].severity)


@pytest.mark.parametrize("text", HARMLESS)
def test_a_lookalike_is_not_withheld(text):
    assert not withheld([text])[0]


def test_any_lone_card_is_withheld():
    random = np.random.default_rng(0)
    bodies = [str(random.integers(10**size, 10 ** (size + 1))) for size in range(10, 18) for _ in range(50)]
    assert withheld([body + luhn.calc_check_digit(body) for body in bodies]).all()


def test_a_sketch_keeps_digits_and_one_symbol_a_word():
    assert sketch(["Your OTP is 482 913. Call 0800-123456"]).joined.strip() == "wOi482 913!P0800-123456"


def test_a_cue_in_one_text_does_not_reach_the_next():
    assert levels(["your OTP is", "482913", "security", "code"]).tolist() == [0, 0, 0, 0]


def test_no_texts_give_no_levels():
    assert levels([]).shape == withheld([]).shape == (0,)


@pytest.mark.parametrize("piece", ["1", "1 ", "otp ", "a@", "a.", "1-", "pin 1 ", "4111 ", "GB82 ", "验证", "(", "a"])
def test_a_code_is_found_at_the_end_of_the_longest_text(piece):
    assert detect([piece * (39_980 // len(piece)) + ". Your OTP is 482913"])[0, NAMES.index("code")]


PIECES = [text for texts in HOLDS.values() for text in texts] + HARMLESS + ["\ud800", "\0", "\U0001f600"]


@given(st.lists(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=3).map(" ".join), max_size=6))
def test_the_fast_calls_agree_with_full_detection_whatever_the_batch(texts):
    severities = [element.severity for element in ELEMENTS]
    expected = [int(level_of((detect([text]) * severities).max())) for text in texts]
    assert levels(texts).tolist() == expected
    assert withheld(texts).tolist() == [level == 4 for level in expected]


def test_a_number_of_no_country_does_not_keep_its_batch_in_memory():
    class Batch(list):
        pass

    def look():
        batch = Batch(["see +999 1234 5678"])
        detect(batch)
        return weakref.ref(batch)

    look()
    gc.disable()
    try:
        assert look()() is None
    finally:
        gc.enable()
