"""A real cluster on one machine: a private Redis and two workers, started and stopped again.

    python deploy/local_cluster.py [PATH...] [-o DIR]

The tests and the benchmarks start their servers and workers with the same classes.
"""

from __future__ import annotations

import argparse
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self, TypeVar

from nonobatch.cluster.ledger import Ledger
from nonobatch.errors import BrokerError

ROOT = Path(__file__).resolve().parent.parent
NONOBATCH = (sys.executable, "-m", "nonobatch")

Found = TypeVar("Found")


def find_tool(name: str) -> str | None:
    """A program on PATH, or one that deploy/install_tools.sh has installed."""
    return shutil.which(name) or shutil.which(name, path=ROOT / ".tools" / "bin")


def wait_for(look: Callable[[], Found | None], what: str, seconds: float = 120) -> Found:
    give_up, pause = time.monotonic() + seconds, 0.003
    while not (found := look()):
        if time.monotonic() > give_up:
            raise TimeoutError(f"waited {seconds:g} s for {what}")
        time.sleep(pause := min(1.5 * pause, 0.05))
    return found


class Service:
    """A program in a process group of its own, with its output in a file."""

    def __init__(self, command: Sequence[str], log: Path, **environment: str) -> None:
        self.command, self.log, self._environment = list(command), log, environment
        self.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        with self.log.open("ab") as output:
            self.process = subprocess.Popen(
                self.command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=os.environ | self._environment,
                cwd=ROOT,
                start_new_session=True,
                restore_signals=False,
            )

    @property
    def is_running(self) -> bool:
        return self.process.poll() is None

    def output(self) -> str:
        return self.log.read_text(errors="replace")

    def signal_all(self, number: int) -> None:
        if self.is_running:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, number)

    def kill(self) -> None:
        self.signal_all(signal.SIGKILL)
        self.process.wait()

    def stop(self) -> None:
        self.signal_all(signal.SIGCONT)
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(30)
        self.kill()


class RedisServer(Service):
    """A Redis with an append-only file, which listens only on a socket in its folder unless told more."""

    def __init__(
        self,
        folder: Path,
        *options: object,
        program: str = "redis-server",
        login: str = "",
        before: Sequence[str] = (),
    ) -> None:
        if (path := find_tool(program)) is None:
            raise SystemExit(f"error: {program} is missing; deploy/install_tools.sh installs it")
        self.folder = folder
        self.url = f"unix://{login}{folder}/redis.sock"
        private = ["--dir", folder, "--unixsocket", folder / "redis.sock", "--port", 0, "--bind", "127.0.0.1"]
        durable = ["--appendonly", "yes", "--save", "", "--maxmemory-policy", "noeviction"]
        super().__init__([*before, path, *map(str, [*private, *durable, *options])], folder / "redis.log")

    def start(self) -> None:
        super().start()
        try:
            wait_for(self._answers, "Redis to start")
        except BaseException:
            self.kill()
            raise

    def ask(self, *command: object) -> Any:
        with Ledger.open(self.url) as ledger:
            return ledger.store.ask(lambda client: client.execute_command(*command))  # type: ignore[no-untyped-call]

    def _answers(self) -> bool:
        if not self.is_running:
            raise RuntimeError(f"Redis did not start:\n{self.output()}")
        with suppress(BrokerError), Ledger.open(self.url):
            return True
        return False


class Worker(Service):
    def __init__(
        self,
        url: str,
        folder: Path,
        name: str,
        processes: int = 1,
        before: Sequence[str] = (),
        **environment: str,
    ) -> None:
        self.name = name
        command = [*before, *NONOBATCH, "worker", "--concurrency", str(processes), "--name", name]
        super().__init__(command, folder / f"{name}.log", NONOBATCH_BROKER=url, **environment)


def wait_for_workers(url: str, workers: Sequence[Worker]) -> None:
    def have_all_joined() -> bool:
        for worker in workers:
            if not worker.is_running:
                raise RuntimeError(f"worker {worker.name} did not start:\n{worker.output()}")
        return {worker.name for worker in workers} <= {
            live.name.partition("@")[0] for live in ledger.workers()
        }

    with Ledger.open(url) as ledger:
        wait_for(have_all_joined, "the workers to start", 600)


def main() -> int:
    parser = argparse.ArgumentParser(description="Run puzzles through a private Redis and two workers.")
    parser.add_argument("paths", nargs="*", metavar="PATH", help="default: datasets/magazine datasets/hard")
    parser.add_argument("-o", "--output", default="out/cluster", metavar="DIR", help="replaced each time")
    arguments = parser.parse_args()
    paths = arguments.paths or [os.path.relpath(ROOT / "datasets" / name) for name in ("magazine", "hard")]
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="nonobatch-")))
        print("Starting Redis and two workers. The first start also compiles the solver.", file=sys.stderr)
        redis = stack.enter_context(RedisServer(folder))
        workers = [stack.enter_context(Worker(redis.url, folder, name)) for name in ("first", "second")]
        wait_for_workers(redis.url, workers)
        run = [*NONOBATCH, "run", *paths, "-o", arguments.output, "--overwrite", "--broker", redis.url]
        status = subprocess.run(run).returncode
    print("Stopped the workers and Redis.", file=sys.stderr)
    if status == 0:
        _show_fan_out(arguments.output)
    return status


def _show_fan_out(output: str) -> None:
    from nonobatch.results.reader import read_table

    names = read_table(output)["name"].to_pylist()
    shares = read_table(output, "branches").group_by(["position", "worker"]).aggregate([("path", "count")])
    for share in shares.sort_by([("position", "ascending"), ("worker", "ascending")]).to_pylist():
        name, count = names[share["position"]], share["path_count"]
        print(f"  {name!r} fanned out: {count} {'branch' if count == 1 else 'branches'} on {share['worker']}")


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
