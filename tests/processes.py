"""The command line as an operator runs it: each command and each agent in a process of its own."""

import json
import subprocess
import sys
import time
from urllib.error import HTTPError
from urllib.request import urlopen

HUSHFILTER = [sys.executable, "-m", "hushfilter"]


def run(*arguments, check=True, **options):
    done = subprocess.run([*HUSHFILTER, *map(str, arguments)], capture_output=True, text=True, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert not check or done.returncode == 0, done.stderr
    return done


def report(*arguments, **options):
    return json.loads(run(*arguments, "--json", **options).stdout)


def http(port, path, body=None):
    """The JSON of a good answer, or else its status."""
    try:
        with urlopen(f"http://127.0.0.1:{port}{path}", json.dumps(body).encode() if body else None) as response:
            return json.load(response)
    except HTTPError as error:
        return error.code


def eventually(condition, seconds=120, pause=0.2):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"{getattr(condition, '__doc__', None) or condition} never came true"
        time.sleep(pause)
    return value


class Agent:
    def __init__(self, log, arguments, options):
        self._log, self._arguments, self._options = log, arguments, options
        self.start()

    def start(self):
        self._earlier_starts = self.output.count("is running")
        with self._log.open("ab") as file:
            command = [*HUSHFILTER, *map(str, self._arguments)]
            self.process = subprocess.Popen(command, stdout=file, stderr=file, **self._options)

    @property
    def output(self):
        return self._log.read_text() if self._log.exists() else ""

    @property
    def running(self):
        assert self.process.poll() is None, f"{self._arguments} exited:\n{self.output[-3000:]}"
        return self.output.count("is running") > self._earlier_starts

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        """SIGTERM, then the exit code."""
        self.process.terminate()
        return self.process.wait(60)


class Agents:
    """Starts agents, and kills them all on leaving."""

    def __init__(self, folder):
        self._folder = folder
        self.all = []

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        for agent in self.all:
            agent.kill()
            if kind is not None:
                print(agent.output[-3000:])

    def start(self, *arguments, **options):
        self.all.append(Agent(self._folder / f"{len(self.all)}-{arguments[0]}.log", arguments, options))
        return self.all[-1]

    def wait(self):
        eventually(lambda: all(agent.running for agent in self.all))
