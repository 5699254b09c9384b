"""A private cluster that tests and benchmarks can damage."""

import io
import os
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack, chdir, redirect_stderr, redirect_stdout, suppress
from functools import partial
from pathlib import Path
from unittest import mock

from deploy.local_cluster import NONOBATCH, RedisServer, Service, Worker, wait_for, wait_for_workers
from nonobatch.batch.units import Chunk, Settings
from nonobatch.cli import main
from nonobatch.cluster.collector import Collector, folder_of_run
from nonobatch.cluster.feeder import pack_chunk, submit_run
from nonobatch.cluster.ledger import Ledger
from nonobatch.results.reader import read_table
from tests.cluster.forking import ForkedService
from tests.cluster.puzzles import jobs_of, titled

SHORT_LEASE = 3


class SabotagedWorker(Service):
    def __init__(self, url, folder, name, processes=1, before=(), **environment):
        self.name = name
        program = [*before, sys.executable, "-m", "tests.faults.sabotage", "worker"]
        command = [*program, f"--concurrency={processes}", f"--hostname={name}@%h"]
        super().__init__(command, folder / f"{name}.log", NONOBATCH_BROKER=url, **environment)


class ForkedWorker(ForkedService):
    def __init__(self, url, folder, name, processes=1, before=(), sabotaged=False, **environment):
        self.name = name
        program = ["tests.faults.sabotage", "worker"] if sabotaged else ["workers", "--loglevel=info"]
        command = [
            *before,
            sys.executable,
            "-m",
            *program,
            f"--concurrency={processes}",
            f"--hostname={name}@%h",
        ]
        super().__init__(command, folder / f"{name}.log", NONOBATCH_BROKER=url, **environment)


class Rig(ExitStack):
    """Whatever it starts, it stops. Its folder has a short path, as a socket needs.

    With `forks`, its workers and the commands that it spawns come from a warm process.
    """

    def __init__(self, *, forks=False):
        super().__init__()
        self.forks = forks
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="nonobatch-")))
        self.out = self.folder / "out"
        self.workers = []

    def start_redis(self, *options, **details):
        self.redis = RedisServer(self.folder, *options, **details)
        self.callback(self.redis.kill)
        self.use(self.redis.url)
        return self

    def use(self, url):
        self.url = url
        self.ledger = self.enter_context(Ledger.open(url))
        self.ledger.store.outlast_outages(lambda _: None, 60)

    def start_workers(self, count=1, *, sabotaged=False, url=None, lease=SHORT_LEASE, **details):
        kind, first = SabotagedWorker if sabotaged else Worker, len(self.workers)
        if self.forks:
            kind = partial(ForkedWorker, sabotaged=sabotaged)
        started = [
            kind(url or self.url, self.folder, f"w{number}", NONOBATCH_LEASE=str(lease), **details)
            for number in range(first, first + count)
        ]
        for worker in started:
            self.callback(worker.kill)
        self.workers += started
        wait_for_workers(self.url, started)
        return started

    def submit(self, puzzles, deadline=None, **settings):
        with Ledger.open(self.url) as ledger:
            return submit_run(ledger, jobs_of(puzzles), Settings(**settings), deadline, print)

    def submit_backlog(self, chunks):
        """A run of many tiny chunks."""
        self.ledger.create("backlog", Settings())
        for job in jobs_of([titled("tiny")] * chunks):
            self.ledger.feed("backlog", pack_chunk(Chunk((job,)), job.position))
        return "backlog"

    def cli(self, *arguments, status=0, timeout=300, **options):
        """Run a command to its end, and check its exit status."""
        command = [*NONOBATCH, *map(str, arguments)]
        environment = os.environ | {"NONOBATCH_BROKER": self.url}
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=timeout,
            env=environment,
            **options,
        )
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    def command(self, *arguments, status=0, cwd="."):
        """As `cli`, but in this process, which saves the start-up."""
        with (
            chdir(cwd),
            mock.patch.dict(os.environ, NONOBATCH_BROKER=self.url),
            mock.patch.object(sys, "argv", ["nonobatch", *map(str, arguments)]),
            redirect_stdout(io.StringIO()) as stdout,
            redirect_stderr(io.StringIO()) as stderr,
        ):
            try:
                main()
            except SystemExit as ended:
                code = ended.code or 0
        assert code == status, stderr.getvalue()
        assert "Traceback" not in stderr.getvalue()
        return subprocess.CompletedProcess(arguments, code, stdout.getvalue(), stderr.getvalue())

    def spawn(self, *arguments):
        """Start a command and leave it running."""
        log = self.folder / f"{arguments[0]}-{len(list(self.folder.glob('*.log')))}.log"
        kind = ForkedService if self.forks else Service
        command = kind([*NONOBATCH, *map(str, arguments)], log, NONOBATCH_BROKER=self.url)
        self.callback(command.kill)
        return command

    def wait(self, run, condition=lambda status: status.finished):
        def look():
            status = self.ledger.status(run, longest=5)
            return status if condition(status) else None

        try:
            return wait_for(look, f"run {run}")
        except TimeoutError as error:
            error.add_note(
                "\n".join([str(self.ledger.status(run)), *(w.output()[-3000:] for w in self.workers)])
            )
            raise

    def results(self, run):
        """Every row of the run, collected as `collect` does, but without the cost of a process."""
        self.wait(run)
        with folder_of_run(self.ledger, run, self.out) as folder:
            Collector(self.ledger, run, folder, print, lambda _: None).collect(wait=False)
        return rows_in(self.out)

    def redis_keys(self):
        return sorted(key.decode() for key in self.redis.ask("KEYS", "*"))


def rows_in(folder):
    """The rows of a folder, which must be exactly one for each position."""
    rows = read_table(folder).to_pylist()
    assert [row["position"] for row in rows] == list(range(len(rows)))
    return rows


def verdicts_of(rows):
    return [row["verdict"] for row in rows]


def children_of(service):
    children = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, parent = stat.read_text().rpartition(")")[2].split()[:2]
            if int(parent) == service.process.pid and state != "Z":
                children.append(int(stat.parent.name))
    return children


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def journal_of(redis):
    """The part of the append-only file that Redis is writing to."""
    return max((redis.folder / "appendonlydir").glob("*.incr.aof"), key=lambda file: file.stat().st_mtime)


def restart_forgetting(redis, journal_size):
    """What a power cut does: Redis comes back without the writes after this point in its journal."""
    redis.kill()
    os.truncate(journal_of(redis), journal_size)
    redis.start()


class Gate:
    """A puzzle that holds a sabotaged worker until the test opens it."""

    def __init__(self, rig):
        self._file = rig.folder / "gate"
        self.puzzle = titled(f"wait for:{self._file}")

    def wait_for_arrival(self):
        """The id of the next process to get there."""
        arrival = wait_for(lambda: next(self._file.parent.glob("gate.*"), None), "a worker to reach the gate")
        arrival.unlink()
        return int(arrival.suffix[1:])

    def open(self):
        self._file.touch()

    def close(self):
        self._file.unlink(missing_ok=True)


class Link:
    """A loopback port that leads to the rig's Redis. While cut it drops all data, and tells neither end."""

    before = ()

    def __init__(self, redis):
        self.lead_to(redis)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"redis://127.0.0.1:{self._listener.getsockname()[1]}"
        self._is_cut = False
        threading.Thread(target=self._accept, daemon=True).start()

    def lead_to(self, redis):
        """New connections go to this server, as when an address moves. Open ones stay where they are."""
        self._target = str(redis.folder / "redis.sock")

    def cut(self):
        self._is_cut = True

    def mend(self):
        self._is_cut = False

    def close(self):
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=self._listener.accept()[:1], daemon=True).start()

    def _serve(self, near):
        with near, socket.socket(socket.AF_UNIX) as far, suppress(OSError):
            far.connect(self._target)
            is_broken = threading.Event()
            threading.Thread(target=self._carry, args=(far, near, is_broken), daemon=True).start()
            self._carry(near, far, is_broken)

    def _carry(self, source, sink, is_broken):
        with suppress(OSError):
            while data := source.recv(65536):
                if self._is_cut:
                    is_broken.set()  # a stream with a hole in it must never resume
                if not is_broken.is_set():
                    sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)
