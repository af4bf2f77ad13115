"""From a profile to the way that it counts."""

from hushfilter.learning.counts import FeatureSpec
from hushfilter.learning.features import WORDS
from hushfilter.schemas.profile import Profile


def spec_of(profile: Profile) -> FeatureSpec:
    return WORDS
