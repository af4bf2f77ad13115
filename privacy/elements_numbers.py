"""Whether a number that looks like a card, an IBAN, an identifier or a phone number can be one.

Cards and identifiers are judged by checksums and fixed rules alone, so no library update moves a text to or from
level 4. IBANs and phone numbers follow the libraries' registries.
"""

import re
import traceback
from itertools import accumulate

import phonenumbers
from stdnum import iban, luhn, verhoeff
from stdnum.iso7064 import mod_11_2

#: Whose numbers are known in national form with no word such as "call" beside them.
HOME_REGIONS = ("US", "GB", "IN", "ID", "CN", "VN")
_GROUPS = re.compile(r"\d+").findall


def _national_numbers(region: str) -> str:
    """The library's own patterns: trying `parse` for each region would cost a hundred times as much."""
    plan = phonenumbers.PhoneMetadata.metadata_for_region(region)
    assert plan is not None
    kinds = (plan.mobile, plan.toll_free, plan.premium_rate)
    numbers = "|".join(kind.national_number_pattern for kind in kinds if kind and kind.national_number_pattern)
    # Where people never leave the trunk prefix out, a number without it is some other number.
    optional = "?" if region in ("US", "IN", "CN") else ""
    return f"(?:{plan.national_prefix}|{plan.country_code}){optional}(?:{numbers})"


_NATIONAL = re.compile("|".join(map(_national_numbers, HOME_REGIONS))).fullmatch


def is_card(number: str) -> bool:
    """An expiry date or a security code may follow, so the number may end after any group."""
    groups = _GROUPS(number)
    # Three groups of four are far more often the start of a longer number than a card.
    least = 13 if len(groups) > 3 else 12
    return any(least <= len(digits) <= 19 and luhn.is_valid(digits) for digits in accumulate(groups))


def is_iban(text: str) -> bool:
    """Words may follow, so it may end after any group."""
    return any(len(number) >= 15 and iban.is_valid(number, check_country=False) for number in accumulate(text.split()))


def is_aadhaar(number: str) -> bool:
    return verhoeff.is_valid("".join(_GROUPS(number)))


def is_chinese_identifier(number: str) -> bool:
    return mod_11_2.is_valid(number.upper())


def is_phone(number: str) -> bool:
    digits = "".join(_GROUPS(number))
    if _NATIONAL(digits):
        return True
    abroad = number.startswith(("+", "00"))
    return abroad and _is_possible("+" + digits.removeprefix("00"))


def _is_possible(international: str) -> bool:
    try:
        return phonenumbers.is_possible_number(phonenumbers.parse(international))
    except phonenumbers.NumberParseException as error:
        # `parse` keeps the error in a local. That cycle would hold every caller's frame, and so the whole batch.
        traceback.clear_frames(error.__traceback__)
        return False
