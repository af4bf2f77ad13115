"""The Compose stack without containers: its own script, commands and settings, on loopback."""

import json
import os
import subprocess
import sys
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

import msgspec
import yaml

from hushfilter.schemas.federation import Federation
from hushfilter.streams.clusters import open_admin
from hushfilter.streams.disk import read_toml, write_toml
from hushfilter.streams.home import Home
from tests.broker import free_port, listening
from tests.needs import ROOT, program
from tests.processes import eventually

DEPLOY = ROOT / "deploy"
#: As in the image, `hushfilter` and `python` are those of the virtual environment.
PATH = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


def load(name):
    return yaml.safe_load((DEPLOY / name).read_text())


SERVICES = load("compose/compose.yaml")["services"]
AGENTS = {name: service for name, service in SERVICES.items() if "stop_grace_period" in service}


def environment(variables):
    return os.environ | {name: value.replace("0.0.0.0", "127.0.0.1") for name, value in variables.items()}


def get(port, path, token=None):
    """The status and the body."""
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    try:
        with urlopen(Request(f"http://127.0.0.1:{port}{path}", headers=headers), timeout=60) as response:
            return response.status, response.read().decode()
    except HTTPError as error:
        return error.code, error.read().decode()


class Stack:
    def __init__(self, folder, broker, agents):
        self.folder, self._broker = folder, broker
        self.ports = {name: free_port() for name in AGENTS}
        self.set_up()
        self.token = (folder / "web.token").read_text().strip()
        self.reschedule(round_seconds=1.0, mask_seconds=120.0)
        self.agents = {
            name: agents.start(*self.local(name, it["command"]), cwd=folder, env=environment(it["environment"]))
            for name, it in AGENTS.items()
        }
        agents.wait()

    def set_up(self):
        command = ["sh", DEPLOY / "compose/setup", self._broker.address, "compose."]
        done = subprocess.run(command, cwd=self.folder, env=os.environ | {"PATH": PATH}, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr

    def local(self, name, command):
        return [part.replace("8400", str(self.ports[name])) for part in command]

    def reschedule(self, **changes):
        """The aggregator keeps the clock, and reads it when it starts."""
        path, replace = self.folder / "aggregator/federation.toml", msgspec.structs.replace
        federation = read_toml(path, Federation)
        write_toml(path, replace(federation, schedule=replace(federation.schedule, **changes)))

    def write(self, member, topic, records):
        home = Home(self.folder / member)
        with open_admin(home.cluster(shared=False), home.folder) as admin:
            admin.write(topic, [msgspec.json.encode(records[at : at + 500]) for at in range(0, len(records), 500)])


class Prometheus:
    """With the shipped configuration and expressions. Only addresses, intervals and waiting times differ."""

    def __init__(self, folder, stack):
        self._folder, self.port = folder, free_port()
        config = load("prometheus/prometheus.yml")
        config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
        (job,) = config["scrape_configs"]
        job["authorization"]["credentials_file"] = str(stack.folder / "web.token")
        for group in job["static_configs"]:
            group["targets"] = [f"127.0.0.1:{stack.ports[it.removesuffix(':8400')]}" for it in group["targets"]]
        (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
        for name in config["rule_files"]:
            rules = load(f"prometheus/{name}")
            for rule in (rule for group in rules["groups"] for rule in group["rules"]):
                if rule.get("for", "").endswith("m"):
                    rule["for"] = "2s"
            (folder / name).write_text(yaml.safe_dump(rules))

    def __enter__(self):
        command = [program("prometheus"), "--config.file=prometheus.yml", "--storage.tsdb.path=data"]
        with (self._folder / "output.log").open("wb") as log:
            command.append(f"--web.listen-address=127.0.0.1:{self.port}")
            self._process = subprocess.Popen(command, cwd=self._folder, stdout=log, stderr=log)
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    def wait(self):
        eventually(lambda: listening(self.port) and get(self.port, "/-/ready")[0] == 200)
        eventually(lambda: self.value("sum(up)") == len(AGENTS))

    def api(self, path, **parameters):
        status, body = get(self.port, f"/api/v1/{path}?{urlencode(parameters)}")
        assert status == 200, body
        return json.loads(body)["data"]

    def query(self, expression):
        """The series that have a number."""
        return [series for series in self.api("query", query=expression)["result"] if series["value"][1] != "NaN"]

    def value(self, expression):
        return next((float(series["value"][1]) for series in self.query(expression)), None)

    def firing(self, alert, label):
        return {it["metric"].get(label) for it in self.query(f'ALERTS{{alertname="{alert}", alertstate="firing"}}')}
