"""Log lines, as one JSON object each on standard error."""

import logging
from datetime import UTC, datetime

import msgspec

QUIET_SECONDS = 10


class JsonFormatter(logging.Formatter):
    def __init__(self, agent: str) -> None:
        super().__init__()
        self._agent = agent

    def format(self, record: logging.LogRecord) -> str:
        # No traceback: the message of an unforeseen error may quote an SMS.
        line = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "agent": self._agent,
            "logger": record.name,
            "message": record.getMessage(),
        }
        return msgspec.json.encode(line).decode()


class Unrepeated(logging.Filter):
    """While a broker is down, its client logs each retry, hundreds a second. One line from each place is enough."""

    def __init__(self) -> None:
        super().__init__()
        self._said_at: dict[tuple[str, int], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if not record.name.startswith("aiokafka"):
            return True
        place = record.pathname, record.lineno
        if abs(record.created - self._said_at.get(place, 0)) < QUIET_SECONDS:
            return False
        self._said_at[place] = record.created
        return True


def log_as(agent: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter(agent))
    handler.addFilter(Unrepeated())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("hushfilter").setLevel(logging.INFO)
    hush_libraries()


def hush_libraries() -> None:
    """Kafka's clients hand their failures to us, and we explain them once. aiohttp's errors can quote a request."""
    for name in ("kafka", "aiohttp", "aiokafka.consumer.group_coordinator"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
