"""The JSON records on a carrier's own topics. One record holds one of these, or an array of them."""

from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

#: 255 SMS parts.
MAX_TEXT_CHARACTERS = 40_000

Id = Annotated[str, Meta(min_length=1, max_length=256)] | int
Text = Annotated[str, Meta(max_length=MAX_TEXT_CHARACTERS)]
Action = Literal["allow", "review", "block"]
#: Seconds since 1970, or RFC 3339.
Time = float | Annotated[datetime, Meta(tz=True)]
Values = dict[str, str | int | float | bool | None]


def one_or_array(kind: Any) -> Any:
    return kind | list[kind]


class Message(Struct, gc=False, omit_defaults=True):
    id: Id
    text: Text
    sender: str | int | None = None
    #: Where the message came in: an account, a bind, an interconnect.
    source: str | int | None = None
    #: Asks for the verdict's `rule` and `tokens`.
    explain: bool = False


class Label(Struct, gc=False, omit_defaults=True):
    """The truth about a message. A later label with the same id replaces it."""

    id: Id
    label: Literal["spam", "ham", "withdrawn"]
    text: Text | None = None
    #: When the label was given. It keeps a late label from undoing a newer one.
    time: Time | None = None

    def __post_init__(self) -> None:
        if self.text is None and self.label != "withdrawn":
            raise ValueError("Object missing required field `text`")


class Verdict(Struct, gc=False, omit_defaults=True):
    id: Id
    #: The classifier's call.
    spam: bool
    #: Log-odds of spam.
    score: float
    #: What the carrier's policy makes of it.
    action: Action
    #: None if the message could not be scored and was let through.
    model: str | None
    #: In shadow mode, the action that would have been taken.
    shadow: Action | None = None
    #: The rule of the policy that applied: on request, and whenever the message could not be scored.
    rule: str | None = None
    #: On request, the tokens that weighed most, each with its log-odds.
    tokens: list[tuple[str, float]] | None = None


class Case(Struct):
    """In a federation that counts a table, this takes the place of a message."""

    id: Id
    values: Values


class CaseLabel(Struct, omit_defaults=True):
    id: Id
    #: One of the schema's classes. Null withdraws the label.
    label: str | int | None
    values: Values = {}
    time: Time | None = None


class Prediction(Struct):
    """The verdict on a case. Until there is a model, `label` and `model` are null."""

    id: Id
    label: str | None
    probability: float
    model: str | None


class Switch(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The kill switch of a carrier's filters. It needs no key: a new filter must obey it after any change of keys."""

    version: Literal[1] = 1
    #: Milliseconds since 1970. The newest switch holds.
    issued_ms: Annotated[int, Meta(ge=0, lt=1 << 53)]
    on: bool


class DeadLetter(Struct, kw_only=True):
    """A record that could not be read, in whole or in part."""

    version: Literal[1] = 1
    topic: str
    partition: int
    offset: int
    reason: str
    #: Where the record is an array: the first hundred places in it that were refused. The rest was used.
    items: list[int]
    size: int
    #: The record's first 512 KiB, in base64.
    payload: bytes
