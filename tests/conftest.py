import pytest
from hypothesis import settings

from hushfilter.learning.features import WORDS
from hushfilter.privacy.degree import withheld
from tests.broker import Broker
from tests.processes import Agents

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--seeds", default="0:500", metavar="FROM:TO", help="of the simulation")


def pytest_sessionstart():
    """Fills the kernels' cache, or a fresh clone's first dozen agents would all compile at once, for over a minute."""
    WORDS.extract(["hello"])
    withheld(["Your code is 1234"])


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    """Shared by the tests of the group "kafka", each of which keeps to a prefix of its own."""
    with Broker(tmp_path_factory.mktemp("kafka")) as running:
        yield running


@pytest.fixture
def agents(tmp_path):
    with Agents(tmp_path) as started:
        yield started
