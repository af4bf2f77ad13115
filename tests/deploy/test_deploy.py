"""Each file in deploy/ before its own checker, and the commands of the manifests and the unit run as written."""

import json
import re
import runpy
import shlex
import shutil
import subprocess
import tomllib

import pytest
import yaml

from hushfilter.commands.topics import create_topics
from hushfilter.commands.trial import make_trial
from hushfilter.schemas.federation import Schedule
from hushfilter.schemas.privacy import Privacy
from tests.broker import free_port
from tests.deploy.stack import AGENTS, DEPLOY, PATH, environment, get, load
from tests.needs import ROOT, program

ALERTS = [rule for group in load("prometheus/alerts.yml")["groups"] for rule in group["rules"]]
TOKEN = "a-token-of-some-length"


def check(name, *arguments):
    command = [shutil.which(name, path=PATH) or program(name), *map(str, arguments)]
    done = subprocess.run(command, cwd=DEPLOY, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.mark.parametrize(
    "command",
    [
        "promtool check config --syntax-only prometheus/prometheus.yml prometheus/kubernetes.yml",
        "promtool check rules prometheus/records.yml prometheus/alerts.yml",
        "promtool test rules prometheus/alerts_test.yml",
        "hadolint Dockerfile",
        "check-jsonschema --builtin-schema vendor.compose-spec compose/compose.yaml",
        "kubernetes-validate --strict " + " ".join(f"kubernetes/{it.name}" for it in sorted(DEPLOY.glob("kub*/*"))),
    ],
    ids=lambda command: "-".join(command.split()[:3]),
)
def test_its_own_checker_accepts_it(command):
    check(*command.split())


def test_every_alert_fires_in_a_rule_test_and_has_a_runbook_entry():
    cases = [case for test in load("prometheus/alerts_test.yml")["tests"] for case in test.get("alert_rule_test", [])]
    fired = {(case["alertname"], alert["exp_labels"]["severity"]) for case in cases for alert in case["exp_alerts"]}
    assert fired == {(rule["alert"], rule["labels"]["severity"]) for rule in ALERTS}
    entries = re.findall(r"^### (\w+)$", (ROOT / "docs/runbook.md").read_text(), re.MULTILINE)
    assert set(entries) == {rule["alert"] for rule in ALERTS}
    assert all(rule["annotations"]["runbook"] == f"docs/runbook.md#{rule['alert'].lower()}" for rule in ALERTS)


def test_the_dashboards_are_what_their_script_writes():
    made = runpy.run_path(str(DEPLOY / "grafana/make_dashboards.py"))["dashboards"]()
    assert {path.stem: json.loads(path.read_text()) for path in DEPLOY.glob("grafana/dashboards/*")} == made


def test_prometheus_scrapes_every_agent_of_the_stack():
    (job,) = load("prometheus/prometheus.yml")["scrape_configs"]
    assert set(job["static_configs"][0]["targets"]) == {f"{name}:{it['command'][-1]}" for name, it in AGENTS.items()}


def test_the_image_is_built_from_every_package_folder():
    folders = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["package-dir"].values()
    assert {f"!{folder}" for folder in folders} <= set((ROOT / ".dockerignore").read_text().splitlines())


@pytest.fixture
def trial(tmp_path):
    homes = make_trial(tmp_path / "trial", 3, Privacy(), Schedule())
    for home in homes:
        create_topics(home, 1)
    return {"aggregator": homes[0].folder, "party": homes[1].folder, "filter": homes[1].folder}


@pytest.mark.parametrize("role", ["aggregator", "party", "filter"])
def test_a_pod_starts_from_its_secret_and_passes_its_probes_without_a_model(role, trial, tmp_path, agents):
    pod = next(yaml.safe_load_all((DEPLOY / f"kubernetes/{role}.yaml").read_text()))["spec"]["template"]["spec"]
    assert pod["enableServiceLinks"] is False
    (container,), root, port = pod["containers"], tmp_path / "trial", free_port()
    for mount in container["volumeMounts"]:
        (root / mount["mountPath"][1:]).mkdir()
    secret = root / "member"
    (secret / "web.token").write_text(TOKEN)
    for name in ["settings.toml"] + ["secret.key"] * (role != "filter"):
        shutil.copy(trial[role] / name, secret)
        (secret / name).chmod(pod["volumes"][0]["secret"]["defaultMode"])
    before = sorted(secret.iterdir())

    def local(text):
        return f"{root}{text}" if text.startswith("/") else text.replace("8400", str(port))

    for first in pod.get("initContainers", []):
        subprocess.run(list(map(local, first["command"])), check=True)
    variables = environment({each["name"]: local(each["value"]) for each in container["env"]})
    agent = agents.start(*map(local, container["args"]), env=variables)
    agents.wait()

    for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
        assert get(port, container[probe]["httpGet"]["path"])[0] == 200
    assert get(port, "/readyz")[0] == (503 if role == "filter" else 200)
    assert f'role="{role}"' in get(port, "/metrics", TOKEN)[1]
    assert agent.stop() == 0
    assert sorted(secret.iterdir()) == before
    assert (root / f"state/{role}.sqlite").exists()


def test_the_unit_is_valid_and_its_command_runs(trial, tmp_path, agents):
    unit = (DEPLOY / "systemd/hushfilter@.service").read_text()
    unit = unit.replace("/opt/hushfilter/bin/hushfilter", shutil.which("hushfilter", path=PATH))
    (tmp_path / "hushfilter@party.service").write_text(unit)
    # It exits with 0 after a misspelt key, and only says so.
    assert "hushfilter@" not in check("systemd-analyze", "verify", tmp_path / "hushfilter@party.service")

    (command,) = re.findall(r"^ExecStart=\S+ (.*)$", unit, re.MULTILINE)
    arguments = [part.replace("/var/lib/hushfilter", str(trial["party"])) for part in shlex.split(command)]
    agent = agents.start(*(part.replace("%i", "party") for part in arguments), "--port", 0)
    agents.wait()
    assert agent.stop() == 0
