"""The peer of a round: Flower's own SecAgg+ workflow and client mod, joined by function calls instead of a network.

`python round_peer.py DELTAS.npy REPEATS`, in Flower's environment. Prints the CPU-seconds of the cheapest round.
"""

import logging
import os
import sys
import time

os.environ["FLWR_TELEMETRY_ENABLED"] = "0"
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from flwr.app import ArrayRecord, ConfigRecord, Context, Message, RecordDict
from flwr.client import NumPyClient
from flwr.client.mod import secaggplus_mod
from flwr.clientapp import ClientApp
from flwr.common import parameters_to_ndarrays
from flwr.server import LegacyContext
from flwr.server.compat.grid_client_proxy import GridClientProxy
from flwr.server.strategy import FedAvg
from flwr.server.workflow import SecAggPlusWorkflow
from flwr.server.workflow.constant import MAIN_CONFIGS_RECORD, MAIN_PARAMS_RECORD, Key
from flwr.supercore.task_identity import TaskIdentity

RUN, SERVER = 1, 1
#: Whole numbers within this range fall on Flower's 2^22 steps, so that its sum is exact too.
CLIPPING_RANGE = 2.0**21


class Carrier(NumPyClient):
    def __init__(self, delta: np.ndarray) -> None:
        self._delta = delta

    def fit(self, parameters: object, config: object) -> tuple[list[np.ndarray], int, dict]:
        return [self._delta], 1, {}


class Mean(FedAvg):
    """The workflow has already averaged. `FedAvg` would do so again, over a copy for each client."""

    def aggregate_fit(self, server_round: int, results: list, failures: list) -> tuple[None, dict]:
        (self.mean,) = parameters_to_ndarrays(results[0][1].parameters)
        return None, {}


class Calls:
    """All that the workflow uses of a `Grid`. No message is serialised, encrypted or signed for transport."""

    def __init__(self, deltas: np.ndarray) -> None:
        by_node = dict(enumerate(deltas, SERVER + 1))
        self.nodes = {node: Context(RUN, node, {}, RecordDict(), {}) for node in by_node}
        self._app = ClientApp(lambda context: Carrier(by_node[context.node_id]).to_client(), mods=[secaggplus_mod])

    def send_and_receive(self, messages: list[Message], timeout: float | None = None) -> list[Message]:
        return [self._app(_own_copy(message), self.nodes[message.metadata.dst_node_id]) for message in messages]


def _own_copy(message: Message) -> Message:
    """The mod consumes its settings, which the workflow shares among the messages of a stage."""
    settings = {name: ConfigRecord(dict(record)) for name, record in message.content.config_records.items()}
    message.content = RecordDict({**message.content, **settings})
    return message


def timed_round(deltas: np.ndarray) -> float:
    grid, strategy = Calls(deltas), Mean()
    # No model is sent to the clients.
    state = RecordDict({MAIN_CONFIGS_RECORD: ConfigRecord({Key.CURRENT_ROUND: 1}), MAIN_PARAMS_RECORD: ArrayRecord()})
    context = LegacyContext(Context(RUN, SERVER, {}, state, {}), strategy=strategy)
    for node in grid.nodes:
        context.client_manager.register(GridClientProxy(node, grid, RUN))
    # Every client is a neighbour. The lowest threshold is the cheapest, and like ours withstands one colluder.
    workflow = SecAggPlusWorkflow(1.0, 2, max_weight=1.0, clipping_range=CLIPPING_RANGE)
    start = time.process_time()
    workflow(grid, context)
    seconds = time.process_time() - start
    if not np.array_equal((strategy.mean * len(deltas)).round(), deltas.sum(axis=0)):
        sys.exit("Flower's sum is wrong")
    return seconds


if __name__ == "__main__":
    logging.getLogger("flwr").setLevel(logging.ERROR)
    TaskIdentity.run_id, TaskIdentity.node_id, TaskIdentity.task_id = RUN, SERVER, 1
    # Flower's secret sharing runs in threads, which would waste CPU on passing the interpreter's lock between cores.
    sys.setswitchinterval(10)
    print(min(timed_round(np.load(sys.argv[1]).astype(np.float32)) for _ in range(int(sys.argv[2]))))
