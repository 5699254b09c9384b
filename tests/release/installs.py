"""Clean installs of nonobatch, outside the checkout and under an unprivileged user."""

import os
import pwd
import re
import shlex
import shutil
import subprocess
from contextlib import contextmanager

import httpx
from uv import find_uv_bin

from deploy.local_cluster import ROOT, RedisServer, wait_for
from tests.release.sources import copy_sources


def is_clean(log):
    """From 3.12 on, Python warns of a fork in a process that has threads."""
    return "Traceback" not in log and "is multi-threaded" not in log


class Machine:
    """A scratch folder and an unprivileged user, with nothing of the checkout on any path."""

    def __init__(self, folder, python):
        self.folder, self.python = folder, python
        self.user = pwd.getpwnam("nobody") if os.geteuid() == 0 else None
        self.before = []
        if self.user:
            self.before = ["setpriv", f"--reuid={self.user.pw_uid}", f"--regid={self.user.pw_gid}"]
            self.before.append("--clear-groups")
        ours = ("PYTHON", "NONOBATCH_", "NUMBA_", "XDG_", "VIRTUAL_ENV")
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        self.environment["HOME"] = str(folder / "home")
        self.environment["PYTHONWARNINGS"] = "always:This process"
        (folder / "home").mkdir(parents=True, exist_ok=True)
        self.uv = shutil.copy(find_uv_bin(), self.new_folder("tools"))
        self.hand_over(folder)

    def new_folder(self, name):
        shutil.rmtree(self.folder / name, ignore_errors=True)
        (self.folder / name).mkdir()
        return self.hand_over(self.folder / name)

    def hand_over(self, folder):
        if self.user:
            subprocess.run(["chown", "-hR", f"{self.user.pw_uid}:{self.user.pw_gid}", folder], check=True)
        return folder

    def run(self, *command, status=0, cwd=None, **environment):
        command = list(map(str, command))
        done = subprocess.run(
            [*self.before, *command],
            cwd=cwd or self.folder,
            env=self.environment | environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=1800,
        )
        said = f"{shlex.join(command)} ended with {done.returncode}:\n{done.stdout}{done.stderr}"
        assert done.returncode == status and is_clean(done.stderr), said
        return done

    def redis(self):
        return RedisServer(self.new_folder("redis"), before=self.before)

    def build_wheel(self):
        """By way of a source distribution, so that a file left out of either is missed."""
        source = self.hand_over(copy_sources(self.new_folder("source")))
        self.run(self.uv, "build", "--python", self.python, source)
        (wheel,) = source.glob("dist/*.whl")
        return wheel

    def clone(self):
        clone = self.new_folder("repository") / "nonobatch.git"
        subprocess.run(["git", "clone", "-q", "--bare", "--no-local", ROOT, clone], check=True)
        return f"git+{self.hand_over(clone).as_uri()}"


class Install:
    """A fresh environment, and a folder with the datasets to work in."""

    def __init__(self, machine, name, *requirements, python=None):
        self.machine, self.environment = machine, {}
        self.venv, self.desk = machine.new_folder(f"{name}-venv"), machine.new_folder(name)
        machine.run(machine.uv, "venv", "--python", python or machine.python, self.venv)
        self.log = machine.run(machine.uv, "pip", "install", "--python", self.venv, *requirements).stderr
        shutil.copytree(ROOT / "datasets", self.desk / "datasets")
        machine.hand_over(self.desk)

    def nonobatch(self, line, status=0):
        print(f"  nonobatch {line}", flush=True)
        command = [self.venv / "bin/nonobatch", *shlex.split(line)]
        return self.machine.run(*command, status=status, cwd=self.desk, **self.environment)

    @contextmanager
    def worker(self, redis):
        with (
            (log := self.desk / "worker.log").open("w") as output,
            subprocess.Popen(
                [*self.machine.before, self.venv / "bin/nonobatch", "worker", "--concurrency", "1"],
                cwd=self.desk,
                env=self.machine.environment | self.environment | {"NONOBATCH_BROKER": redis.url},
                stdout=output,
                stderr=subprocess.STDOUT,
            ) as worker,
        ):

            def has_joined():
                assert worker.poll() is None, log.read_text()
                return redis.ask("EXISTS", "nonobatch:workers")

            try:
                wait_for(has_joined, "the worker", 1800)
                yield log
            finally:
                worker.terminate()
        assert worker.returncode == 0 and is_clean(log.read_text()), log.read_text()

    @contextmanager
    def server(self):
        command = [self.venv / "bin/nonobatch", "serve", "--data", "served", "--port", "0", "--jobs", "1"]
        with (
            (log := self.desk / "server.log").open("w") as output,
            subprocess.Popen(
                [*self.machine.before, *command], cwd=self.desk, env=self.machine.environment, stderr=output
            ) as server,
        ):

            def address():
                assert server.poll() is None, log.read_text()
                return re.search(r"http://127.0.0.1:\d+", log.read_text())

            try:
                wait_for(address, "the server", 1800)
                token = (
                    (self.desk / "served/.nonobatch.token").read_text().strip()
                )  # it may be another user's
                options = {
                    "headers": {"Authorization": f"Bearer {token}"},
                    "timeout": 600,
                    "trust_env": False,
                }
                with httpx.Client(base_url=address()[0], **options) as client:
                    yield client
            finally:
                server.terminate()
        assert is_clean(log.read_text()), log.read_text()
