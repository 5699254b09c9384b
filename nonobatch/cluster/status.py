"""How a run stands, worked out from the ledger's counters."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any, Literal

from nonobatch.batch import encoding
from nonobatch.batch.encoding import FORMAT
from nonobatch.batch.units import Settings
from nonobatch.results.manifest import Unchecked
from nonobatch.verdict import Verdict

FEEDER_SILENCE = 15.0  # seconds after which a submitter counts as dead
NO_WORKER = "No worker is alive. The run waits until one starts: nonobatch worker"
NO_ROOM = (
    "Redis is nearly full, so the rest of the run's puzzles wait for room: "
    "collect or purge runs, remove other data, or raise its maxmemory."
)
INSTALL_ENGINE = "install nonobatch with its extra cp, and restart the worker"

State = Literal["incomplete", "queued", "running", "stopping", "finished", "cancelled", "unreadable"]
Count = Literal[
    "submitted", "done", "collected", "reviewing", "next_position", "format", "crashes", "expired_leases"
]


@dataclass(frozen=True, kw_only=True)
class WorkerStatus:
    """A live worker."""

    name: str
    processes: int
    busy: int
    version: str
    format_version: int
    missing_engines: list[str]


def worker_status(record: dict[str, Any]) -> WorkerStatus:
    """From the record that a worker keeps in Redis."""
    return WorkerStatus(
        name=record["name"],
        processes=record["slots"],
        busy=record["busy"],
        version=record["version"],
        format_version=record["format"],
        missing_engines=list(record.get("lacks", ())),  # Lua writes an empty list as {}
    )


@dataclass(frozen=True, kw_only=True)
class HardPuzzle:
    """An unfinished puzzle that a first try left undecided."""

    position: int
    name: str
    cpu_seconds: float
    open_branches: int


@dataclass(frozen=True)
class RunStatus:
    """Times are seconds since the epoch, on the clock of Redis."""

    run: str
    now: float
    fields: dict[str, str]
    slots: int  # worker processes alive, over all runs
    waiting_chunks: int
    hard: int
    longest: list[HardPuzzle]
    uncollected: int = 0  # commits whose rows are still in Redis

    @classmethod
    def from_ledger(cls, run: str, view: dict[str, Any]) -> RunStatus:
        longest = [HardPuzzle(**puzzle) for puzzle in view["longest"]]
        counts = view["slots"], view["chunks"], view["hard"]
        return cls(run, view["now"], view["fields"], *counts, longest, view["results"])

    def count(self, field: Count) -> int:
        return int(self.fields.get(field, 0))

    def time(self, field: str) -> float | None:
        return float(self.fields[field]) if field in self.fields else None

    @property
    def readable(self) -> bool:
        return self.count("format") <= FORMAT

    @property
    def version(self) -> str:
        return self.fields["version"]

    @property
    def settings(self) -> Settings:
        return encoding.load_settings(self.fields["settings"])

    @property
    def name(self) -> str | None:
        return self.fields.get("name")

    @property
    def is_fully_collected(self) -> bool:
        """Whether its folder is complete and no collector is at work, so that nothing needs Redis's copy."""
        if not (self.readable and self.finished) or self.count("collected") < self.count("submitted"):
            return False
        is_delivered = self.fields.get("delivered") == self.fields["submitted"]
        return is_delivered and (self.time("collector_until") or 0) < self.now

    @property
    def folder(self) -> str | None:
        return self.fields.get("folder")

    @property
    def sealed(self) -> bool:
        """Whether all the input is in."""
        return "sealed" in self.fields

    @property
    def unchecked(self) -> Unchecked | None:
        """The files that its submitter skipped, if it recorded them."""
        return (
            Unchecked.from_json(json.loads(self.fields["unchecked"])) if "unchecked" in self.fields else None
        )

    @property
    def submitting(self) -> bool:
        return not self.sealed and self.now - (self.time("fed_at") or 0) < FEEDER_SILENCE

    @property
    def drained(self) -> bool:
        """Whether every puzzle submitted so far has its row."""
        return self.count("done") >= self.count("submitted")

    @property
    def finished(self) -> bool:
        return self.sealed and self.drained

    @property
    def stop(self) -> str | None:
        """`cancelled`, or `timeout` if the deadline cut the run short."""
        deadline = self.time("deadline")
        overdue = deadline is not None and self.now >= deadline and not self.finished
        return self.fields.get("stop", Verdict.TIMEOUT.value if overdue else None)

    @property
    def state(self) -> State:
        if not self.readable:
            return "unreadable"
        if not self.sealed:
            return "incomplete"
        if self.finished:
            return "cancelled" if self.stop == Verdict.CANCELLED else "finished"
        if self.stop:
            return "stopping"
        return "running" if "started_at" in self.fields else "queued"

    @property
    def verdicts(self) -> dict[str, int]:
        counts = {name: int(count) for name, count in self.fields.items() if name.startswith("verdict:")}
        return {name.removeprefix("verdict:"): counts[name] for name in sorted(counts)}

    @property
    def rate(self) -> float:
        """Puzzles a second: lately while the run goes on, and over all of it afterwards."""
        since, done = self.time("started_at"), self.count("done")
        if not self.finished and "window_at" in self.fields:
            since, done = self.time("window_at"), done - int(self.fields["window_done"])
        elapsed = (self.time("finished_at") or self.now) - (since or self.now)
        return done / elapsed if elapsed > 0 else 0.0

    @property
    def seconds_left(self) -> float | None:
        """At the present rate, so a lower bound if any puzzle is hard. None if there is no telling."""
        if self.finished:
            return 0.0
        unfinished = self.count("submitted") - self.count("done")
        slow = self.hard + self.count("reviewing")  # these come last, and the rate says nothing about them
        if not (self.sealed and self.slots and self.rate) or unfinished <= slow:
            return None
        left = unfinished / self.rate
        deadline = self.time("deadline")
        return left if deadline is None else min(left, max(0.0, deadline - self.now))
