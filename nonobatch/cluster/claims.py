"""The ledger as a worker sees it: claim a unit, check in, and commit what came of it."""

from __future__ import annotations

import hashlib
import json
import secrets
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from nonobatch.batch import encoding
from nonobatch.batch.failures import SILENT_WORKER, Failure
from nonobatch.batch.sharing import LOG_BYTES
from nonobatch.batch.units import (
    Branch,
    Conclusion,
    Outcome,
    Path,
    Settings,
    Stop,
    Unit,
    UnitResult,
    in_pieces,
)
from nonobatch.cluster.ledger import too_new
from nonobatch.cluster.status import INSTALL_ENGINE
from nonobatch.cluster.store import BrokerFull, Store
from nonobatch.puzzle import Grid
from nonobatch.text import printable
from nonobatch.version import VERSION

LEASE = 15.0  # seconds
LEASE_VARIABLE = "NONOBATCH_LEASE"


def new_token() -> str:
    return secrets.token_hex(16)


class Reply(NamedTuple):
    """The ledger's answer to a check-in."""

    stop: bool = False
    idle: bool = False  # a worker has nothing to do
    own_run_waits: bool = False  # with more urgent work, and no process is free for it
    other_run_waits: bool = False  # and deserves this process more
    seconds: float = 0.0  # that the puzzle has been charged
    pace: float = 0.0  # seconds to work before the next check-in
    branches: int = 0  # of the puzzle, that are open
    processes: int = 1  # among which the puzzle's charge is divided


@dataclass
class Claim:
    """A leased unit. A split moves the claim on to the child that it keeps."""

    store: Store
    token: str
    run: str
    unit_id: str
    unit: Unit
    settings: Settings
    stop: Stop | None  # of the run
    ending: str | None  # of a hard puzzle's search: a `Stop`, or `enough`
    failure: Failure
    set_aside_after: float  # the most CPU seconds that the unit has had when it made way for another
    pace: float  # seconds to work on a chunk before committing, if it lasts that long
    lacks: Sequence[str]  # engines that this worker has not got
    _solutions_sent: int = 0  # with earlier splits; an attempt's solutions only ever grow at the end

    @classmethod
    def take(
        cls,
        store: Store,
        token: str,
        worker: str,
        lease: float = LEASE,
        run: str | None = None,
        lacks: Sequence[str] = (),
    ) -> Claim | None:
        """The best ready unit, of this run or of any whose engine is not among `lacks`."""
        answer = store.script("claim", token=token, worker=worker, lease=lease, run=run, lacks=lacks)
        if answer is None:
            return None
        header = json.loads(answer[0])
        strikes, _, cause = (header["strikes"] or "0").partition(" ")
        ending = header["ending"] or None
        return cls(
            store=store,
            token=token,
            run=header["run"],
            unit_id=header["unit"],
            unit=_load_unit(header, *answer[1:]),
            settings=encoding.load_settings(header["settings"]),
            stop=header["stop"] or None,
            ending=ending,
            failure=Failure(int(strikes), cause),
            set_aside_after=header["set_aside_after"],
            pace=header["pace"],
            lacks=lacks,
        )

    def __str__(self) -> str:
        return f"{self.unit_id} of run {self.run}"

    def check_in(self, cpu_seconds: float) -> Reply:
        return Reply(**json.loads(self._script("check_in", cpu_seconds=cpu_seconds, lacks=self.lacks)))

    def exchange(self, lemmas: bytes | None, cursor: int) -> tuple[list[bytes], int]:
        """See `Host.exchange`."""
        with suppress(BrokerFull):
            cursor, *news = self._script("exchange", lemmas or b"", cursor=cursor, most_bytes=LOG_BYTES)
            return news, cursor
        return [], cursor

    def commit(self, result: UnitResult | Outcome) -> bool:
        """Close the unit. False if it was no longer ours."""
        if isinstance(result, Outcome):
            ending = result.state if result.state in ("enough", "timeout") else None
            return self._commit_branch(result, ending=ending, cut_short=result.state == "cancelled")
        rest = in_pieces(result.rest, result.pieces)
        accepted = self._script(
            "commit_rows",
            encoding.dump_rows(rows := result.all_rows, result.branch_rows),
            *map(encoding.dump_job, result.hard),
            *map(encoding.dump_chunk, rest),
            *map(encoding.dump_review, result.reviews),
            count=len(rows),
            verdicts=Counter(rows.column("verdict")),
            hard=[{"position": str(job.position), "name": printable(job.entry.name)} for job in result.hard],
            rest=[str(chunk.jobs[0].position) for chunk in rest],
            reviews=[str(review.row["position"]) for review in result.reviews],
        )
        return bool(accepted)

    def commit_split(self, outcome: Outcome, *, keep: bool) -> bool:
        """Close a branch and open its children. True if the `split_on` child is now this claim's unit."""
        assert outcome.split_on is not None
        children = [_child((*outcome.path, side)) for side in (outcome.split_on, outcome.split_on.opposite())]
        if not self._commit_branch(outcome, children=children, keep=keep):
            return False
        self.unit_id = f"{self.unit_id.rpartition(':')[0]}:{children[0]['digest']}"
        self._solutions_sent = len(outcome.solutions)
        return True

    def drop_branch(self) -> bool:
        """Close, unworked, a branch of a puzzle whose search has ended."""
        return bool(self._script("commit_branch", cpu_seconds=0, solutions=[], known=[], cut_short=True))

    def _commit_branch(self, outcome: Outcome, **request: object) -> bool:
        """Redis counts a puzzle's distinct solutions, and keeps a few for the branches to come."""
        new = outcome.solutions[self._solutions_sent : max(self.settings.max_solutions, 2) + 1]
        accepted = self._script(
            "commit_branch",
            outcome=encoding.dump_outcome(outcome),
            solutions=[hashlib.blake2b(_text(grid).encode(), digest_size=12).hexdigest() for grid in new],
            known=list(map(_text, outcome.solutions[: encoding.GRIDS_KEPT])),
            cpu_seconds=outcome.cpu_seconds,
            **request,
        )
        return bool(accepted)

    def _script(self, script: str, /, *payloads: bytes, **request: Any) -> Any:
        return self.store.script(script, *payloads, token=self.token, unit=self.unit_id, **request)


def release(
    store: Store, token: str, failure: Failure | None = None, *, set_aside: bool = False
) -> str | None:
    """Hand back whatever this token holds, and say what that was."""
    strikes, cause = failure or Failure()
    unit = store.script("release", token=token, strikes=strikes, cause=printable(cause), set_aside=set_aside)
    return unit.decode() if unit else None


def heartbeat(
    store: Store,
    id: str,
    name: str,
    *,
    slots: int,
    tokens: list[str],
    lease: float,
    may_reap: bool = False,
    lacks: Sequence[str] = (),
) -> tuple[list[str], dict[str, str]]:
    """Renew a worker's leases. Returns the units reaped, and each run that it refuses, with the reason."""
    reaped, refused = store.script(
        "heartbeat",
        id=id,
        name=name,
        version=VERSION,
        slots=slots,
        tokens=tokens,
        lease=lease,
        may_reap=may_reap,
        strikes=SILENT_WORKER.strikes,
        cause=SILENT_WORKER.cause,
        lacks=lacks,
    )
    return [unit.decode() for unit in reaped], {
        run.decode(): _refusal(kind, what.decode()) for run, kind, what in refused
    }


def _load_unit(header: dict[str, Any], payload: bytes, job: bytes, findings: list[bytes]) -> Unit:
    match header["unit"].partition(":")[0]:
        case "chunk":
            return encoding.load_chunk(payload)
        case "review":
            return encoding.load_review(payload)
        case "branch":
            known = tuple(tuple(grid.decode().split("/")) for grid in findings)
            return Branch(encoding.load_job(job), encoding.load_path(payload), known)
    stop = None if header["ending"] == "enough" else header["ending"] or None
    outcomes = tuple(map(encoding.load_outcome, findings))
    return Conclusion(encoding.load_job(job), outcomes, stop, header["solution_count"], header.get("charged"))


def _text(grid: Grid) -> str:
    return "/".join(grid)


def _refusal(kind: bytes, what: str) -> str:
    if kind == b"engine":
        return f"its engine, {what}, is not installed here; {INSTALL_ENGINE}"
    return f"it was submitted by nonobatch {what}, {too_new()}"


def _child(path: Path) -> dict[str, str]:
    """A branch is named by its decisions, so one name never stands for two parts of the search."""
    text = encoding.dump_path(path)
    return {"path": text, "digest": hashlib.blake2b(text.encode(), digest_size=12).hexdigest()}
