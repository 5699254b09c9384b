"""Workers that are forked from one warm process, since most of a worker's start is spent on imports.

Such a worker runs the same code as any other, in a process group and an environment of its own. A test of
the `worker` command, or of what a worker imports, needs a new interpreter instead.
"""

import gc
import multiprocessing
import os
import runpy
import subprocess
import sys

from deploy.local_cluster import ROOT, Service, wait_for

_FORK_SERVER = multiprocessing.get_context("forkserver")
# Only what every worker imports before it starts its pool. `workers` must come before NumPy.
_FORK_SERVER.set_forkserver_preload(
    [
        *(
            "workers",
            "celery.bin.celery",
            "celery.apps.worker",
            "celery.app.control",
            "kombu.transport.redis",
        ),
        *("nonobatch.kernels.llvm", "nonobatch.solver.strategy", "nonobatch.editorial.analysis", __name__),
    ]
)


class ForkedService(Service):
    """Its command is what would follow `python -m`."""

    def start(self):
        self.log.touch()
        self.process = _Process(target=_run, args=(self.command, self.log, os.environ | self._environment))
        self.process.start()
        wait_for(lambda: not self.is_running or os.getpgid(self.process.pid) == self.process.pid, "its group")


class _Process(_FORK_SERVER.Process):
    """With the methods of `Popen` that a `Process` lacks."""

    @property
    def returncode(self):
        return self.exitcode

    def poll(self):
        return self.exitcode

    def wait(self, timeout=None):
        self.join(timeout)
        if self.exitcode is None:
            raise subprocess.TimeoutExpired(self.name, timeout)
        return self.exitcode


def _run(command, log, environment):
    gc.freeze()  # or Celery's collection before each fork would copy every page
    os.setsid()
    with log.open("ab") as output:
        os.dup2(output.fileno(), 1)
        os.dup2(output.fileno(), 2)
    os.chdir(ROOT)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = command
    runpy.run_module(command[0], run_name="__main__", alter_sys=True)
