"""`make simulation` runs 10,000 seeds. `--seeds 17:18` replays one."""

import logging
from collections import Counter
from contextlib import suppress

import pytest

from hushfilter.schemas.errors import HushfilterError
from tests.simulation.trial import RULES, Trial

SHARDS = 10


@pytest.fixture(autouse=True)
def _quiet():
    logging.disable(logging.CRITICAL)
    yield
    logging.disable(logging.NOTSET)


@pytest.mark.timeout(0)
@pytest.mark.parametrize("shard", range(SHARDS))
def test_simulation_keeps_the_promises_through_faults(shard, request):
    seeds = range(*map(int, request.config.getoption("seeds").split(":")))[shard::SHARDS]
    seen = Counter()
    for seed in seeds:
        try:
            trial = Trial(seed).run()
        except Exception as error:
            error.add_note(f"replay with --seeds {seed}:{seed + 1}")
            raise
        seen.update(committed=len(trial.committed), abandoned=len(trial.abandoned), voided=len(trial.voided))
        seen.update(trial.world.happened)
    if len(seeds) >= 50:
        assert len(+seen) == 18, "some fault or outcome never occurred"


@pytest.mark.parametrize("rule", RULES)
def test_simulation_fails_without_a_rule(rule):
    def run_all():
        for seed in range(500):
            # An agent that notices the damage and stops is not the failure that this test is after.
            with suppress(HushfilterError):
                Trial(seed, without=rule).run()

    with pytest.raises(AssertionError, match=r"not exact|did not resume|sound round was lost"):
        run_all()
