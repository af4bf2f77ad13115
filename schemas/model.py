"""The model file: counts, and what is needed to read them.

A file is the line `hushfilter-model 1`, the SHA-256 of the rest, then one MessagePack map.
"""

import hashlib
import zlib
from dataclasses import dataclass
from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

from hushfilter.schemas.errors import RejectedError
from hushfilter.schemas.privacy import Privacy
from hushfilter.schemas.profile import Profile, Words

MAGIC = b"hushfilter-model "
VERSION = 1
MAX_MODEL_BYTES = 64 << 20
MAX_ENTRIES = 1 << 22
#: Counts are stored as float64, which holds every integer up to here exactly.
MAX_COUNT = 2.0**53

HAM, SPAM = 0, 1


class About(Struct, frozen=True, forbid_unknown_fields=True):
    #: The digest of the feature specification that the counts were made with.
    features: Annotated[str, Meta(max_length=64)]
    #: What protects the messages of the carriers that pooled these counts; None if nothing was pooled.
    guarantee: Privacy | None = None
    rounds: Annotated[int, Meta(ge=0)] = 0
    #: The variance of the noise that is still in each count.
    noise_variance: Annotated[float, Meta(ge=0, le=1e15)] = 0.0
    #: The share of spam expected in traffic; None takes the share among the labels.
    spam_prior: Annotated[float, Meta(gt=0, lt=1)] | None = None
    profile: Profile = Words()


@dataclass(frozen=True, eq=False)
class Model:
    """`counts[class, feature]` is how many messages had the feature. The last column counts the messages."""

    about: About
    counts: NDArray[np.float64]


class ModelBody(Struct, forbid_unknown_fields=True):
    about: About
    classes: Annotated[int, Meta(ge=2)]
    columns: Annotated[int, Meta(ge=2)]
    #: Little-endian float64, all first bytes then all second bytes and so on, under zlib.
    counts: bytes


def encode_model(model: Model) -> bytes:
    planes = np.ascontiguousarray(model.counts, "<f8").view(np.uint8).reshape(-1, 8).T
    classes, columns = model.counts.shape
    body = msgspec.msgpack.encode(ModelBody(model.about, classes, columns, zlib.compress(planes.tobytes(), 1)))
    return b"%s%d\n%s%s" % (MAGIC, VERSION, hashlib.sha256(body).digest(), body)


def decode_model(data: bytes) -> Model:
    line, _, rest = data.partition(b"\n")
    if not line.startswith(MAGIC):
        raise RejectedError("not a hushfilter model")
    if line != b"%s%d" % (MAGIC, VERSION):
        raise RejectedError(f"the model's format is not version {VERSION}: upgrade hushfilter")
    checksum, packed = rest[:32], rest[32:]
    if hashlib.sha256(packed).digest() != checksum:
        raise RejectedError("the model is damaged or cut short: its checksum does not match")
    try:
        body = msgspec.msgpack.decode(packed, type=ModelBody)
        return Model(body.about, _inflate(body))
    except (ValueError, RecursionError, zlib.error) as error:
        raise RejectedError(f"the model is malformed: {error}") from error


def _inflate(body: ModelBody) -> NDArray[np.float64]:
    entries = body.classes * body.columns
    if entries > MAX_ENTRIES:
        raise ValueError(f"it has more than {MAX_ENTRIES:,} counts")
    raw = zlib.decompressobj().decompress(body.counts, 8 * entries + 1)
    if len(raw) != 8 * entries:
        raise ValueError("its counts do not fill its shape")
    counts = np.frombuffer(raw, np.uint8).reshape(8, -1).T.copy().view("<f8").reshape(body.classes, body.columns)
    if not (np.abs(counts) <= MAX_COUNT).all():
        raise ValueError("a count is out of range")
    return counts
