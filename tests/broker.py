"""A real Apache Kafka node on loopback."""

import os
import signal
import socket
import subprocess
import time
from contextlib import suppress
from itertools import cycle, islice

from tests.needs import ROOT, program

#: Below the range that the system hands out, and a block for each process, so that a port stays free until it is used.
PORTS = cycle(range(10_000 + os.getpid() % 100 * 200, 32_000)[:200])


def free_port():
    for port in islice(PORTS, 200):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise AssertionError("no port is free")


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Broker:
    def __init__(self, folder, settings=None, port=None):
        self.folder, self.settings, self.port = folder, settings or {}, port or free_port()
        self.address = f"127.0.0.1:{self.port}"

    def __enter__(self):
        program("java")
        program("mvn")
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        command = [ROOT / "deploy/kafka/start", "--port", str(self.port), "--data", self.folder]
        command += [part for key, value in self.settings.items() for part in ("--set", f"{key}={value}")]
        self.folder.mkdir(parents=True, exist_ok=True)
        output = self.folder / "output.log"
        with output.open("ab") as file:
            self.process = subprocess.Popen(command, stdout=file, stderr=file, start_new_session=True)
        deadline = time.monotonic() + 240
        while not listening(self.port):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise AssertionError(f"Kafka did not start:\n{output.read_text()[-3000:]}")
            time.sleep(0.2)

    def kill(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
        while listening(self.port):
            time.sleep(0.05)
