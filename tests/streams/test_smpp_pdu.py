from contextlib import suppress

import pytest
import smpplib.gsm
from hypothesis import given, settings
from hypothesis import strategies as st

from hushfilter.schemas.errors import RejectedError
from hushfilter.streams.smpp_pdu import MAX_PDU_BYTES, MESSAGES, Part, cut, read_sms
from hushfilter.streams.smpp_text import GSM, alphabet_of, decode
from tests.smpp_rig import DATA, DELIVER, SUBMIT, Pdu, body, data_body, field, sar

MULTI = b"\0\5\0shop\0\2" + b"\1\1\1" + b"4471\0" + b"\2friends\0" + bytes(9) + b"\5hello"
REPLACE = b"m1\0\5\0shop\0" + bytes(4) + b"\5hello"


def read(content, command=SUBMIT, inbound=False, alphabet=GSM):
    return read_sms(bytes(Pdu(command, 0, 1, content)), command, alphabet, inbound=inbound)


def text(*arguments, **options):
    sms = read(*arguments, **options)
    return decode(sms.alphabet, sms.data)


@pytest.mark.parametrize(
    ("data", "coding", "expected"),
    [
        (b"\x1b\x28\x1b\x65\x01\x00\x11", 0, "{€£@_"),
        (b"\x1b\x14\x1b\x29\x1b\x2f\x1b\x3c\x1b\x3d\x1b\x3e\x1b\x40\x1b\x0a", 0, "^}\\[~]|\f"),
        (b"end\x1b", 0, "end "),
        (b"w\x1bin", 0, "win"),
        (b"caf\xe9 @", 3, "café @"),
        ("Привет".encode("iso8859-5"), 6, "Привет"),
        ("你好🎁".encode("utf-16-be"), 8, "你好🎁"),
        (b"\0H\0", 8, "H\ufffd"),
        (b"flash\x01", 0x10, "flash£"),
        (b"\0H\0i", 0x18, "Hi"),
        (b"flash", 0xF0, "flash"),
        (b"reserved", 0x8C, "reserved"),
    ],
)
def test_each_alphabet_is_decoded(data, coding, expected):
    assert text(body(data, coding=coding)) == expected


def test_the_gsm_alphabet_agrees_with_smpplib():
    letters = "@£$¥èéùìòÇ\nØø\rÅåΔ_ΦΓΛΩΠΨΣΘΞÆæßÉ !\"#¤%&'()*+,-./09:;<=>?¡AZÄÖÑÜ¿azäöñüà^{}\\[~]|€"
    assert decode(GSM, smpplib.gsm.gsm_encode(letters)) == letters


def test_the_default_alphabet_is_the_centres_own():
    assert text(body(b"a@b$"), alphabet="latin-1") == "a@b$"
    assert text(body(b"a@b$")) == "a¡b¤"


def test_a_sixteen_bit_header_is_read():
    content = body(bytes.fromhex("06 08 04 12 34 02 01 00 48 00 69"), coding=8, esm=0x40)
    assert (read(content).part, text(content)) == (Part(0x1234, 2, 1), "Hi")


def test_an_eight_bit_header_is_found_among_other_elements():
    content = body(bytes.fromhex("0b 05 04 0b 84 23 f0 00 03 07 03 02") + b"Hi", esm=0x40)
    assert (read(content).part, text(content)) == (Part(7, 3, 2), "Hi")


def test_sar_fields_number_a_part():
    assert read(body("Hi", fields=sar(700, 3, 2))).part == Part(700, 3, 2)


@pytest.mark.parametrize("part", [(1, 0, 0), (1, 1, 1), (1, 2, 0), (1, 2, 3)])
def test_a_part_with_impossible_numbers_is_a_message_of_its_own(part):
    assert (read(body("Hi", part=part)).part, text(body("Hi", part=part))) == (None, "Hi")


def test_a_header_longer_than_the_message_hides_nothing():
    assert text(body("win a prize", esm=0x40)) == "win a prize"


@pytest.mark.parametrize(
    ("content", "command"),
    [
        (body("", fields=field(0x0424, b"hello")), SUBMIT),
        (body("hello", fields=bytes.fromhex("14 55 00 02 61 62")), SUBMIT),
        (body("hello") + b"\0", SUBMIT),
        (body("hello", esm=0x04), SUBMIT),
        (body("hello"), DELIVER),
        (data_body("hello"), DATA),
        (MULTI, 0x21),
        (REPLACE, 0x07),
    ],
)
def test_the_text_is_found_wherever_it_travels(content, command):
    assert (text(content, command), read(content, command).sender) == ("hello", "shop")


def test_receipts_and_binary_data_have_no_text():
    assert read(body("id:1 stat:DELIVRD", esm=0x04), DELIVER, inbound=True) is None
    assert read(data_body("id:1", esm=0x04), DATA, inbound=True) is None
    assert [read(body(b"\1\2", coding=coding)) for coding in (2, 4, 0x15, 0xF5)] == [None] * 4


@pytest.mark.parametrize(("content", "command"), [(body("hello"), SUBMIT), (MULTI, 0x21), (REPLACE, 0x07)])
def test_a_truncated_pdu_is_never_read_as_a_shorter_text(content, command):
    for length in range(len(content)):
        with pytest.raises(RejectedError):
            read(content[:length], command)


def test_a_truncated_payload_is_refused():
    for lost in range(1, 9):
        with pytest.raises(RejectedError):
            read(data_body("hello")[:-lost], DATA)


@pytest.mark.parametrize("length", [0, 15, MAX_PDU_BYTES + 1, 2**32 - 1])
def test_an_impossible_length_is_refused_at_its_fourth_byte(length):
    with pytest.raises(RejectedError):
        cut(bytearray(length.to_bytes(4)))


@given(st.lists(st.binary(max_size=40), max_size=6), st.integers(1, 50))
def test_pdus_come_out_whole_however_the_stream_is_cut(bodies, step):
    pdus = [bytes(Pdu(SUBMIT, 0, 1, each)) for each in bodies]
    stream, buffer, found = b"".join(pdus), bytearray(), []
    for at in range(0, len(stream), step):
        buffer += stream[at : at + step]
        found += iter(lambda: cut(buffer), None)  # noqa: B023
    assert (found, buffer) == (pdus, b"")


@settings(max_examples=1000)
@given(
    st.sampled_from([body("hello", part=(1, 2, 1), fields=sar(1, 2, 1)), data_body("hi", 0x40), MULTI, REPLACE]),
    st.lists(st.tuples(st.integers(0, 60), st.integers(0, 3), st.binary(max_size=3)), max_size=4),
    st.sampled_from(sorted(MESSAGES)),
)
def test_a_damaged_pdu_is_read_or_refused(content, edits, command):
    for at, length, replacement in edits:
        content = content[:at] + replacement + content[at + length :]
    with suppress(RejectedError):
        if sms := read(content, command):
            assert len(decode(sms.alphabet, sms.data)) <= len(content)
            assert sms.part is None or 1 <= sms.part.number <= sms.part.total


@given(st.binary(max_size=30))
def test_any_bytes_decode_in_any_alphabet(data):
    for alphabet in {alphabet_of(coding, GSM) for coding in range(256)} - {None}:
        assert len(decode(alphabet, data)) <= len(data)
