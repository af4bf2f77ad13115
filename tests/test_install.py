"""What is committed must run outside the checkout. The dependencies come from this environment."""

import json
import subprocess
import sys
import sysconfig
import venv

import pytest

from tests.needs import ROOT, missing, program


def call(*command, **options):
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_the_installed_package_runs_the_demo(way, tmp_path):
    if not (ROOT / ".git").exists():
        missing("a git checkout")
    source, home = f"git+{ROOT.as_uri()}", tmp_path / "venv"
    if way == "wheel":
        call(program("git"), "clone", "--quiet", ROOT, tmp_path / "clone")
        call(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, tmp_path / "clone")
        (source,) = tmp_path.glob("*.whl")
    venv.create(home)
    (packages,) = home.glob("lib/*/site-packages")
    # A plain path is not searched for .pth files, so the editable install stays out of sight.
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    pip = [sys.executable, "-m", "pip", "--python", home / "bin/python"]
    call(*pip, "install", "--no-deps", "--no-build-isolation", "--ignore-installed", source)

    installed = {str(path.relative_to(packages / "hushfilter")) for path in packages.glob("hushfilter/**/*")}
    layers = call("git", "ls-files", "agents", "learning", "privacy", "schemas", "streams", cwd=ROOT).split()
    face = call("git", "ls-files", "*.py", cwd=ROOT / "hushfilter").split()
    assert not {*layers, *face} - installed
    assert not (packages / "agents").exists()
    result = json.loads(call(home / "bin/hushfilter", "demo", "--carriers", 3, "--json", cwd=tmp_path))
    assert result["verdicts"] == result["messages"] > 0
    assert list(packages.glob("hushfilter/agents/__pycache__/party.*"))
