"""`hushfilter evaluate`"""

from argparse import Namespace

import numpy as np

from hushfilter.api import Classifier
from hushfilter.commands.options import rows_of, texts_and_labels
from hushfilter.commands.output import report
from hushfilter.learning.evaluation import quality
from hushfilter.schemas.errors import HushfilterError


def run(arguments: Namespace) -> None:
    classifier = Classifier.load(arguments.model)
    truth, called = [], []
    for texts, spam in map(texts_and_labels, rows_of(arguments.file, arguments, labelled=True)):
        truth.append(np.array(spam, bool))
        called.append(classifier.score(texts) > 0)
    if not truth:
        raise HushfilterError(f"{arguments.file} holds no messages")
    report(quality(np.concatenate(truth), np.concatenate(called)), as_json=arguments.json)
