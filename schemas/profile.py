"""What a federation counts. The federation file and every model carry it, so a model can be read on its own."""

from msgspec import Struct


class Words(Struct, frozen=True, forbid_unknown_fields=True, tag="words", tag_field="kind"):
    """SMS, as hashed tokens."""


Profile = Words
