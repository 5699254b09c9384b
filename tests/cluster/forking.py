"""Workers, commands and servers that are forked from one warm process, since imports are most of a start.

Such a program runs the same code as any other, in a process group and an environment of its own. A test of
how a program starts, or of what it imports, needs a new interpreter instead.
"""

import gc
import multiprocessing
import os
import runpy
import signal
import subprocess
import sys

from deploy.local_cluster import ROOT, Service, wait_for

_FORK_SERVER = multiprocessing.get_context("forkserver")
# None of these may start a thread. `workers` tunes the process, so it must come before NumPy and Arrow.
_OF_WORKERS = [
    *("workers", "celery.bin.celery", "celery.apps.worker", "celery.app.control", "kombu.transport.redis"),
    *("nonobatch.kernels.llvm", "nonobatch.solver.strategy", "nonobatch.editorial.analysis"),
]
_OF_COMMANDS = [
    "nonobatch.cli",
    "nonobatch.cluster.attached",
    "nonobatch.local.pool",
    "nonobatch.server.serving",
]
_FORK_SERVER.set_forkserver_preload([*_OF_WORKERS, *_OF_COMMANDS, __name__])


class ForkedService(Service):
    """Its command must be `python -m MODULE ...` or `python -c CODE ...`."""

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

    def send_signal(self, number):
        if self.exitcode is None:
            os.kill(self.pid, number)

    def wait(self, timeout=None):
        self.join(timeout)
        if self.exitcode is None:
            raise subprocess.TimeoutExpired(self.name, timeout)
        return self.exitcode


def _run(command, log, environment):
    gc.freeze()  # or Celery's collection before each fork would copy every page
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would ignore it
    os.setsid()
    with log.open("ab") as output:
        os.dup2(output.fileno(), 1)
        os.dup2(output.fileno(), 2)
    os.chdir(ROOT)
    os.environ.clear()
    os.environ.update(environment)
    python, flag, program, *arguments = command
    assert python == sys.executable and flag in ("-m", "-c"), "a fork cannot start another program"
    sys.argv = [flag, *arguments]
    if flag == "-m":
        runpy.run_module(program, run_name="__main__", alter_sys=True)
    else:
        exec(program, {"__name__": "__main__"})
