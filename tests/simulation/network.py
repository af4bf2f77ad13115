"""A log in memory, on which every read and send waits for the simulation to move it on."""

from hushfilter.streams.embedded import Row
from hushfilter.streams.log import Batch


class Turn:
    """Hands control back to whoever drives the coroutine, with the records that are on their way, if any."""

    def __init__(self, flight=None):
        self.flight = flight

    def __await__(self):
        yield self.flight


class Tape:
    """One topic."""

    def __init__(self):
        self.values, self.start = [], 0


class Connection:
    def __init__(self, tapes, rng):
        self._tapes, self._rng = tapes, rng

    async def connect(self, topics):
        pass

    async def end(self, topic):
        return len(self._tapes[topic].values)

    async def read(self, topic, offset, wait_seconds):
        tape = self._tapes[topic]
        start = max(offset, tape.start)
        values = tape.values[start : start + self._rng.choice((1, 2, 5, 1000, 1000))]
        if values:
            await Turn()
        return Batch(
            list(map(Row, range(start, start + len(values)), values, strict=True)), offset, start, start + len(values)
        )

    async def send(self, topic, values):
        await Turn((self._tapes[topic], list(values)))
