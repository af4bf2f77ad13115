"""Runs the commands of the operator's guide, from nothing to an upgrade, on four brokers with TLS, SASL and ACLs."""

import json
import os
import random
import re
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pytest

from hushfilter.commands.status import look_at_federation
from hushfilter.learning import synthetic
from hushfilter.streams.home import Home
from tests.needs import ROOT
from tests.processes import eventually, http
from tests.streams.test_kafka_security import CARRIERS, PASSWORD, Secured

MEMBERS = ["aggregator", *CARRIERS]
WHO = {"the aggregator": MEMBERS[:1], "each carrier": CARRIERS, "each member": MEMBERS}


def blocks(start, end):
    page = (ROOT / "docs/operations.md").read_text()
    return re.findall(r"```sh\n# (.*?)\n(.*?)```", page[page.index(f"\n## {start}") : page.index(f"\n## {end}")], re.S)


class Machine:
    def __init__(self, folder, name, clusters):
        self.folder, self.name, self._clusters, self._groups = folder / name, name, clusters, []
        self.folder.mkdir()
        for prefix, cluster in (("shared", "aggregator"), (name, name)):
            shutil.copy(clusters[cluster].folder / "ca.crt", self.folder / f"{prefix}-ca.pem")
        for login in ("shared", "own", "admin", "filter", "operator"):
            (self.folder / f"{login}.password").write_text(PASSWORD)

    def run(self, script):
        script = script.replace("kafka.acme.example:9093", self._clusters[self.name].sasl)
        script = script.replace("shared.example:9093", self._clusters["aggregator"].sasl)
        script = script.replace("--round-seconds 60", "--round-seconds 1").replace(" &\n", " --port 0 &\n")
        script = script if "federation create" in script else script.replace("acme", self.name)
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        with (self.folder / "output").open("a") as output:
            options = {"cwd": self.folder, "env": os.environ | {"PATH": path}, "stdout": output, "stderr": output}
            shell = subprocess.Popen(["bash", "-ec", script], start_new_session=True, **options)
        self._groups.append(shell.pid)
        assert shell.wait() == 0, self.output

    @property
    def output(self):
        return (self.folder / "output").read_text()

    def stop(self, how=signal.SIGTERM):
        for process in psutil.process_iter():
            with suppress(ProcessLookupError, psutil.NoSuchProcess):
                if os.getpgid(process.pid) in self._groups:
                    process.send_signal(how)
                    eventually(lambda process=process: _ended(process))


def _ended(process):
    return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


@pytest.mark.timeout(600)
def test_the_guide_leads_from_nothing_to_a_restored_federation(tmp_path):
    rng, clusters = random.Random(0), {}
    with ExitStack() as stack, ThreadPoolExecutor() as threads:
        for name in MEMBERS:
            (tmp_path / f"{name}-kafka").mkdir()
            clusters[name] = Secured(tmp_path / f"{name}-kafka")
        list(threads.map(lambda cluster: stack.enter_context(cluster.broker), clusters.values()))
        for cluster in clusters.values():
            eventually(cluster.ready)
        machines = {name: Machine(tmp_path, name, clusters) for name in MEMBERS}
        for machine in machines.values():
            stack.callback(machine.stop, signal.SIGKILL)
        hub = machines["aggregator"].folder

        def follow(steps):
            for who, script in steps:
                list(threads.map(lambda name, script=script: machines[name].run(script), WHO[who]))
                for name, machine in machines.items():
                    with suppress(FileNotFoundError, shutil.SameFileError):
                        shutil.copy(machine.folder / name / "card.toml", hub / f"{name}.toml")
                        shutil.copy(hub / "federation.toml", machine.folder)

        def round_of_labels(rounds):
            for name in CARRIERS:
                sample = [sms for sms in synthetic.traffic(rng, 800, synthetic.CAMPAIGNS) if "code" not in sms.text]
                rows = [json.dumps({"text": sms.text, "label": "spam" if sms.spam else "ham"}) for sms in sample]
                (machines[name].folder / "labelled.csv").write_text("\n".join(rows))
            follow([feeding])
            eventually(lambda: all(f"filtering with model {rounds}-" in machines[name].output for name in CARRIERS))

        *setting_up, feeding = blocks("From nothing", "Backup and restore")
        backing_up, restoring, upgrading = blocks("Backup and restore", "Going live")
        starting = [step for step in setting_up if step[1].rstrip().endswith("&")]
        follow(setting_up)
        round_of_labels(1)
        follow([backing_up])
        round_of_labels(2)
        list(threads.map(Machine.stop, machines.values()))
        follow([restoring, *starting])
        round_of_labels(3)
        follow([upgrading])

        pooled = look_at_federation(Home(hub / "aggregator")).model
        assert 3 * 3 * 600 < pooled.counts[:, -1].sum() < 3 * 3 * 800
        port = re.findall(r'acme filter".*listening on http://127.0.0.1:(\d+)', machines["acme"].output)[-1]
        scam = synthetic.scam(rng, synthetic.CAMPAIGNS[-1]).text
        assert http(port, "/v1/classify", {"id": 1, "text": scam})["spam"]
