"""From a profile to the way that it counts."""

import hashlib
from functools import lru_cache

import msgspec

from hushfilter.learning.counts import FeatureSpec
from hushfilter.learning.dictionary import dictionary_spec
from hushfilter.learning.features import WORDS
from hushfilter.learning.table import table_spec
from hushfilter.schemas.profile import Dictionary, Profile, Words


@lru_cache(maxsize=16)
def spec_of(profile: Profile) -> FeatureSpec:
    if isinstance(profile, Words):
        return WORDS
    # Through JSON and back, so that an edge written 5 and one written 5.0 agree.
    plain = msgspec.json.decode(msgspec.json.encode(profile), type=type(profile))
    digest = hashlib.sha256(b"profile 1" + msgspec.msgpack.encode(plain)).hexdigest()
    return dictionary_spec(profile, digest) if isinstance(profile, Dictionary) else table_spec(profile, digest)
