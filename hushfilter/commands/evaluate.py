"""`hushfilter evaluate`"""

from argparse import Namespace

import numpy as np

from hushfilter.api import Classifier, classes_of, measure
from hushfilter.commands.options import examples_of
from hushfilter.commands.output import report


def run(arguments: Namespace) -> None:
    classifier = Classifier.load(arguments.model)
    profile = classifier.model.about.profile
    truth, called = [], []
    for items, labels in examples_of(arguments.file, profile, arguments, strict=False):
        truth.append(classes_of(profile, items, labels).astype(np.uint8))
        called.append(classifier.calls(items).astype(np.uint8))
    report(measure(profile, np.concatenate(truth), np.concatenate(called)), as_json=arguments.json, verbatim="class_f1")
