"""From the bytes of an SMS to its text. Nothing here fails: a byte that means nothing becomes U+FFFD."""

import codecs
import re
from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter

GSM = "gsm"
UCS2 = "utf-16-be"
#: An alphabet, and bytes in it.
Piece = tuple[str, bytes]

#: 3GPP TS 23.038. It ends at 127; a sender that goes beyond means Latin-1.
_GSM_TABLE = (
    "@£$¥èéùìòÇ\nØø\rÅåΔ_ΦΓΛΩΠΨΣΘΞ\x1bÆæßÉ !\"#¤%&'()*+,-./0123456789:;<=>?"
    "¡ABCDEFGHIJKLMNOPQRSTUVWXYZÄÖÑÜ§¿abcdefghijklmnopqrstuvwxyzäöñüà"
) + bytes(range(128, 256)).decode("latin-1")
#: A handset shows a space for an escape that leads nowhere, and the plain character for one that it does not know.
_GSM_EXTENSION = dict(zip("\nΛ()/<=>¡e\x1b", "\f^{}\\[~]|€ ", strict=True)) | {"": " "}
_ESCAPED = re.compile("\x1b(.?)", re.DOTALL)

_SMPP_CODINGS = {
    1: "latin-1",
    2: None,
    3: "latin-1",
    4: None,
    5: "shift_jis",
    6: "iso8859-5",
    7: "iso8859-8",
    8: UCS2,
    10: "iso2022_jp",
    13: "euc_jp",
    14: "euc_kr",
}


def alphabet_of(data_coding: int, default: str) -> str | None:
    """None for binary data. Above 15 the byte is GSM's own, as in flash messages; reserved values read as GSM-7."""
    if data_coding < 0x10:
        return _SMPP_CODINGS.get(data_coding, default)
    if data_coding < 0x80:
        return (GSM, None, UCS2, GSM)[data_coding >> 2 & 3]
    if data_coding >= 0xF0:
        return None if data_coding & 4 else GSM
    return UCS2 if data_coding >= 0xE0 else GSM


def decode(alphabet: str, data: bytes) -> str:
    if alphabet != GSM:
        return data.decode(alphabet, "replace")
    text = codecs.charmap_decode(data, "strict", _GSM_TABLE)[0]
    return _ESCAPED.sub(lambda match: _GSM_EXTENSION.get(match[1], match[1]), text) if "\x1b" in text else text


def decode_run(pieces: Iterable[Piece]) -> str:
    """Of parts that follow each other. Bytes are joined first, since a character may straddle two parts."""
    return "".join(decode(name, b"".join(data for _, data in run)) for name, run in groupby(pieces, itemgetter(0)))
