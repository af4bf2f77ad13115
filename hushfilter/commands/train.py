"""`hushfilter train`"""

from argparse import Namespace

import numpy as np

from hushfilter.api import count_texts, pool
from hushfilter.commands.options import privacy_of, rows_of, texts_and_labels
from hushfilter.commands.output import report
from hushfilter.learning.features import WORDS
from hushfilter.privacy.local import check_size
from hushfilter.schemas.model import HAM, SPAM

DEFAULT_CARRIERS = 10


def run(arguments: Namespace) -> None:
    privacy, files = privacy_of(arguments), arguments.files
    dealt = len(files) == 1 or arguments.carriers not in (None, len(files))
    carriers = len(files) if not dealt else DEFAULT_CARRIERS if arguments.carriers is None else arguments.carriers
    check_size(carriers, privacy)
    counts, seen = np.zeros((carriers, *WORDS.shape), np.int64), 0
    for place, path in enumerate(files):
        for rows in rows_of(path, arguments, labelled=True):
            for hand in range(carriers) if dealt else [0]:
                share = rows[hand::carriers] if dealt else rows
                counts[(seen + hand) % carriers if dealt else place] += count_texts(*texts_and_labels(share))
            seen += len(rows)
    pool(list(counts), privacy, arguments.t).save(arguments.out)
    totals = counts[:, :, -1].sum(axis=0).tolist()
    facts = {"model": str(arguments.out), "carriers": carriers, "messages": seen}
    report({**facts, "spam": totals[SPAM], "ham": totals[HAM], "guarantee": str(privacy)}, as_json=arguments.json)
