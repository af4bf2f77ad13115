"""A real Apache Kafka node on loopback."""

import os
import signal
import socket
import subprocess
import time

from tests.needs import ROOT, program


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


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
