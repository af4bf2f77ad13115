import asyncio
from unittest.mock import Mock

import pytest

from benchmarks.rig import Rig
from hushfilter.agents import runner as runner_module
from hushfilter.agents.host import AgentApp
from hushfilter.agents.runner import Runner
from hushfilter.streams.log import UnavailableError


def work_through_an_outage(monkeypatch, step):
    """A party's work, on a log that fails once at `step`. It is stopped once it has caught up."""
    rig = Rig()
    runner = Runner(rig.carriers[0].party, shared=rig.shared, own=rig.carriers[0].log)
    working = getattr(rig.shared, step)

    async def down(*_):
        monkeypatch.setattr(rig.shared, step, working)
        raise UnavailableError("down")

    async def work():
        await AgentApp("party", runner, False, loop=asyncio.get_running_loop())._work()

    monkeypatch.setattr(rig.shared, step, down)
    monkeypatch.setattr(runner, "run", lambda: asyncio.sleep(0))
    monkeypatch.setattr(runner_module, "RETRY_SECONDS", 0)
    monkeypatch.setattr("hushfilter.agents.host.gc", Mock())
    asyncio.run(work())
    return runner


def test_an_agent_outlasts_an_outage_while_it_catches_up(monkeypatch):
    runner = work_through_an_outage(monkeypatch, "end")
    assert (runner.started, runner.retries) == (True, 1)


def test_an_agent_that_never_reached_its_log_says_so(monkeypatch):
    with pytest.raises(UnavailableError):
        work_through_an_outage(monkeypatch, "connect")
