"""SMPP 3.4, as far as a proxy must read it. A PDU is only ever read: what goes on is the bytes that came."""

import struct
from typing import NamedTuple

from hushfilter.schemas.errors import RejectedError
from hushfilter.schemas.traffic import MAX_TEXT_CHARACTERS
from hushfilter.streams.smpp_text import alphabet_of, decode

#: Length, command, status, sequence number.
HEADER = struct.Struct(">IIII")
#: The largest `message_payload`, and room for the other fields.
MAX_PDU_BYTES = 72 << 10
MAX_JOINED_BYTES = 2 * MAX_TEXT_CHARACTERS

RESPONSE = GENERIC_NACK = 0x8000_0000
BINDS = frozenset({0x01, 0x02, 0x09})
SUBMIT_SM, DELIVER_SM, UNBIND, REPLACE_SM, SUBMIT_MULTI, DATA_SM = 0x04, 0x05, 0x06, 0x07, 0x21, 0x103
#: The commands that carry a text, each with the body of its refusal.
MESSAGES = {SUBMIT_SM: b"", DELIVER_SM: b"\0", DATA_SM: b"\0", SUBMIT_MULTI: b"\0\0", REPLACE_SM: b""}

ESME_RINVMSGLEN, ESME_RINVCMDLEN, ESME_RINVBNDSTS, ESME_RBINDFAIL = 0x01, 0x02, 0x04, 0x0D
ESME_RSUBMITFAIL, ESME_RTHROTTLED, ESME_RX_T_APPN, ESME_RX_P_APPN = 0x45, 0x58, 0x64, 0x65

_FIELD = struct.Struct(">HH")
_MESSAGE_PAYLOAD = 0x0424
_SAR = (0x020C, 0x020E, 0x020F)
_HAS_HEADER, _MESSAGE_TYPE = 0x40, 0x3C
_RECEIPTS = (0x04, 0x20)
#: The elements of a user data header that number a part, each with its length: an 8-bit or a 16-bit reference.
_NUMBERINGS = {0x00: 3, 0x08: 4}
_MAX_NAME_BYTES = 65


class Part(NamedTuple):
    reference: int
    total: int
    number: int


class Sms(NamedTuple):
    sender: str
    recipient: bytes
    alphabet: str
    #: Without the user data header.
    data: bytes
    part: Part | None
    #: If several fields hold a text, which SMPP forbids, each on its own: the SMS centre may take any.
    rivals: tuple[str, ...] = ()


def cut(buffer: bytearray) -> bytes | None:
    """Take the first PDU off the buffer, if it is all there."""
    if len(buffer) < 4:
        return None
    length = int.from_bytes(buffer[:4])
    if not HEADER.size <= length <= MAX_PDU_BYTES:
        raise RejectedError(f"a PDU's length is not between {HEADER.size} and {MAX_PDU_BYTES} bytes")
    if len(buffer) < length:
        return None
    pdu = bytes(buffer[:length])
    del buffer[:length]
    return pdu


def refusal(command: int, sequence: int, status: int) -> bytes:
    """The only PDUs that the proxy writes itself."""
    body = MESSAGES.get(command, b"")
    return HEADER.pack(HEADER.size + len(body), command | RESPONSE, status, sequence) + body


def first_name(pdu: bytes) -> str:
    """The system id of a bind, or the message id of a response."""
    return pdu[HEADER.size : HEADER.size + _MAX_NAME_BYTES].partition(b"\0")[0].decode("latin-1")


def read_sms(pdu: bytes, command: int, default_alphabet: str, *, inbound: bool) -> Sms | None:
    """One of `MESSAGES`; None if it holds no text for a person. `inbound` PDUs come from the SMS centre."""
    try:
        sender, recipient, esm_class, coding, short_message, end = _mandatory(pdu, command)
    except ValueError, IndexError:
        raise RejectedError("the PDU ends inside a mandatory field") from None
    payloads, sar = _optional(pdu, end) if end < len(pdu) else ([], None)
    # A sender cannot exempt its own message by calling it a receipt.
    if esm_class & _MESSAGE_TYPE in _RECEIPTS and (inbound or command == DELIVER_SM):
        return None
    if (alphabet := alphabet_of(coding, default_alphabet)) is None:
        return None
    bodies = [body for body in (short_message, *payloads) if body]
    data, part = b"".join(bodies), None
    if esm_class & _HAS_HEADER:
        data, part = _without_header(data)
    part = part or sar
    if part and not (1 <= part.number <= part.total > 1 and len(data) * part.total <= MAX_JOINED_BYTES):
        part = None
    rivals = tuple(decode(alphabet, body) for body in {*bodies[:2], bodies[-1]}) if len(bodies) > 1 else ()
    return Sms(sender[:_MAX_NAME_BYTES].decode("latin-1"), recipient[:_MAX_NAME_BYTES], alphabet, data, part, rivals)


def _string(pdu: bytes, start: int) -> tuple[bytes, int]:
    end = pdu.index(0, start)
    return pdu[start:end], end + 1


def _mandatory(pdu: bytes, command: int) -> tuple[bytes, bytes, int, int, bytes, int]:
    """Sender, recipient, esm_class, data_coding, short_message, and where the optional fields start."""
    sender, at = _string(pdu, pdu.index(0, HEADER.size) + 3)
    recipient, esm_class, coding = b"", 0, 0
    if command != REPLACE_SM:
        recipient, at = _first_recipient(pdu, at) if command == SUBMIT_MULTI else _string(pdu, at + 2)
        esm_class, at = pdu[at], at + 3
    if command == DATA_SM:
        return sender, recipient, esm_class, pdu[at - 1], b"", at
    at = pdu.index(0, pdu.index(0, at) + 1) + 1  # Past the schedule and the validity.
    if command != REPLACE_SM:
        coding, at = pdu[at + 2], at + 2
    start, end = at + 3, at + 3 + pdu[at + 2]
    if end > len(pdu):
        raise IndexError
    return sender, recipient, esm_class, coding, pdu[start:end], end


def _first_recipient(pdu: bytes, at: int) -> tuple[bytes, int]:
    count, at, recipients = pdu[at], at + 1, []
    for _ in range(count):
        # Flag 2 is the name of a list, which has no type of number and no numbering plan.
        recipient, at = _string(pdu, at + (1 if pdu[at] == 2 else 3))
        recipients.append(recipient)
    return min(recipients, default=b""), at


def _optional(pdu: bytes, at: int) -> tuple[list[bytes], Part | None]:
    payloads, sar = [], {}
    while at + _FIELD.size <= len(pdu):
        tag, length = _FIELD.unpack_from(pdu, at)
        start, at = at + _FIELD.size, at + _FIELD.size + length
        if tag == _MESSAGE_PAYLOAD:
            payloads.append(pdu[start:at])
        elif tag in _SAR and length <= 2:
            sar[tag] = int.from_bytes(pdu[start:at])
    # Some clients end a PDU with a spare NUL.
    if at > len(pdu) or any(pdu[at:]):
        raise RejectedError("the PDU ends inside an optional field")
    return payloads, Part(*map(sar.__getitem__, _SAR)) if len(sar) == len(_SAR) else None


def _without_header(data: bytes) -> tuple[bytes, Part | None]:
    """A header that is longer than the message is taken for text. Of two numberings the last counts, as in GSM."""
    if not data or (end := data[0] + 1) > len(data):
        return data, None
    at, part = 1, None
    while at + 2 <= end:
        kind, length = data[at], data[at + 1]
        start, at = at + 2, at + 2 + length
        if at <= end and _NUMBERINGS.get(kind) == length:
            part = Part(int.from_bytes(data[start : at - 2]), data[at - 2], data[at - 1])
    return data[end:], part
