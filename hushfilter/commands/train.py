"""`hushfilter train`"""

from argparse import Namespace

import numpy as np

from hushfilter.api import check_prior, count_items, pool
from hushfilter.commands.options import examples_of, privacy_of, profile_of
from hushfilter.commands.output import report
from hushfilter.learning.counts import Counts
from hushfilter.learning.profiles import spec_of
from hushfilter.privacy.local import check_size
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.profile import Profile, Table

DEFAULT_CARRIERS = 10


def run(arguments: Namespace) -> None:
    privacy, profile, files = privacy_of(arguments), profile_of(arguments), arguments.files
    carriers = arguments.carriers
    if carriers is None:
        carriers = DEFAULT_CARRIERS if len(files) == 1 else len(files)
    check_size(carriers, privacy)
    check_prior(profile, arguments.spam_prior)
    if arguments.out.exists() and any(path != "-" and arguments.out.samefile(path) for path in files):
        raise HushfilterError(f"--out {arguments.out} would overwrite a file of training data")
    if carriers == len(files):
        counts = np.concatenate([_deal([path], 1, profile, arguments) for path in files])
    else:
        counts = _deal(files, carriers, profile, arguments)
    pool(list(counts), privacy, arguments.t, profile, arguments.spam_prior).save(arguments.out)
    sizes = dict(zip(spec_of(profile).classes, counts[:, :, -1].sum(axis=0).tolist(), strict=True))
    facts = {"model": str(arguments.out), "carriers": carriers, "messages": sum(sizes.values())}
    classes = {"classes": sizes} if isinstance(profile, Table) else sizes
    report({**facts, **classes, "guarantee": str(privacy)}, as_json=arguments.json, verbatim="classes")


def _deal(paths: list[str], carriers: int, profile: Profile, arguments: Namespace) -> Counts:
    """Each carrier's counts, when the rows are dealt out in turn like cards."""
    counts, dealt = np.zeros((carriers, *spec_of(profile).shape), np.int64), 0
    for path in paths:
        for items, labels in examples_of(path, profile, arguments, strict=True):
            for hand in range(min(carriers, len(items))):
                counts[(dealt + hand) % carriers] += count_items(profile, items[hand::carriers], labels[hand::carriers])
            dealt += len(items)
    return counts
