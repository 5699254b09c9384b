"""A certificate for each puzzle's verdict, and the program that checks them."""

from __future__ import annotations

import hashlib
import json
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import cast

from nonobatch.batch.proving import ProofRow
from nonobatch.batch.units import Job, Row, Settings
from nonobatch.causes import warning
from nonobatch.collection.view import Collection, with_verdict
from nonobatch.formats.reading import Reading
from nonobatch.formats.writing import file_name
from nonobatch.output import earlier_output, write_folder
from nonobatch.results import flaws
from nonobatch.results.rows import entry_of, without_source
from nonobatch.results.storage import locked
from nonobatch.service.execution import Execution, OnProgress, Progress, after_verdicts, work_on
from nonobatch.service.inputs import (
    Inputs,
    OnMessage,
    PathName,
    check_timeout,
    globs,
    input_paths,
    new_folder,
)
from nonobatch.service.verify import Standard, checking
from nonobatch.verdict import COUNTED, Verdict

CHECKER = "check.py"
# In the output, until every certificate is made. They may not fit in memory, and a repeat reuses them.
_DRAFTS = ".nonobatch.certificates"
_STATED = ("verdict", "row_clues", "column_clues", "row_colors", "column_colors", "palette", "givens")


@dataclass(frozen=True, kw_only=True)
class Proof:
    """One puzzle, and its certificate or why it has none."""

    position: int
    source: str
    name: str
    verdict: str
    file: Path | None
    message: str  # empty if it has a certificate


@dataclass(frozen=True, kw_only=True)
class ProofSummary:
    """What `prove` has written."""

    folder: Path
    checker: Path
    proofs: list[Proof]  # one for each puzzle, in order
    input_unfinished: bool  # the input has a results folder that holds only a part of its own run
    skipped: tuple[str, ...]  # files that are not puzzles
    unopened: int  # files that could hold a puzzle, and were not looked into

    @property
    def unproven(self) -> list[Proof]:
        return [proof for proof in self.proofs if proof.file is None]


def prove(
    inputs: Inputs,
    output: PathName,
    *,
    timeout: float = Settings.timeout,
    format: str | None = None,
    columns_first: bool = False,
    ignore: str | Iterable[str] = (),
    broker: str | None = None,
    jobs: int | None = None,
    memory_limit: int | str | None = None,
    overwrite: bool = False,
    progress: OnProgress | None = None,
    on_message: OnMessage | None = None,
) -> ProofSummary:
    """Write a certificate of each puzzle's verdict into the folder `output`, with `check.py` to check them.

    `timeout` is the CPU seconds for each puzzle's verdict, and again for its certificate.
    If it is interrupted, a repeat reuses the certificates that it had made.
    """
    check_timeout(timeout)
    execution = Execution(broker, None, jobs, memory_limit, progress=progress, on_message=on_message)
    inputs, paths = input_paths(inputs)
    folder = new_folder(output, paths, overwrite, "certificates")
    settings = Settings(timeout=timeout)
    reading = Reading(format, columns_first, ignore=globs(ignore), excluded=earlier_output(folder, paths))
    with (
        checking(inputs, Standard(), settings, reading, execution, can_stand=_is_decided) as checked,
        locked(drafts := folder / _DRAFTS),
    ):
        failures = _certify(checked.collection, settings, execution, drafts)
        proofs = []
        for row in checked.collection.rows():
            if row["warning"]:
                execution.say(warning(row["warning"]))
            proofs.append(_proof(row, folder, failures.get(row["position"])))
        files = _files(zip(proofs, checked.collection.rows(), strict=True), drafts)
        write_folder(folder, files, overwrite, paths, owner="prove")
        shutil.rmtree(drafts)
    return ProofSummary(
        folder=folder,
        checker=folder / CHECKER,
        proofs=proofs,
        input_unfinished=checked.summary.input_unfinished,
        skipped=checked.summary.skipped,
        unopened=checked.collection.unchecked.unopened,
    )


def _is_decided(collection: Collection) -> bool:
    return set(collection.verdicts()) <= {*COUNTED, Verdict.INVALID}


def _certify(
    collection: Collection, settings: Settings, execution: Execution, drafts: Path
) -> dict[int, str]:
    """Put certificates into `drafts`. For each position that was answered: why it has none, or else ""."""
    decided, counts = with_verdict(COUNTED), collection.verdicts()
    kept = collection.rows(decided) if any(drafts.iterdir()) else ()
    failures = {row["position"]: "" for row in kept if _is_whole(_draft(drafts, row))}
    total = collection.count(decided) - len(failures)

    def job(row: Row) -> Job:
        asked: ProofRow = {**row, "proof": {}, "cpu_seconds": 0.0}
        return Job(row["position"], entry_of(row), row["duplicate_of"], row=asked)

    def store(rows: list[Row]) -> None:
        for row in rows:
            proof = cast("ProofRow", row).get("proof") or {"failure": flaws.cause(row) or "it was stopped"}
            if "certificate" in proof:
                _draft(drafts, row).write_text(proof["certificate"], encoding="ascii")
            failures[row["position"]] = proof.get("failure", "")

    def progress(done: int, _: int) -> Progress:
        return after_verdicts(counts, proofs=total - done)

    if total:
        execution.name = "prove"
        lacking = (row for row in collection.rows(decided) if row["position"] not in failures)
        work_on(map(job, lacking), settings, execution, store, progress)
    return failures


def _draft(drafts: Path, row: Row) -> Path:
    """Named by all that a certificate states, so that none is reused for a puzzle that has been edited."""
    stated = json.dumps([row[name] for name in _STATED])  # type: ignore[literal-required]
    return drafts / hashlib.sha256(stated.encode()).hexdigest()


def _is_whole(draft: Path) -> bool:
    """A kill or a power cut may have cut it short."""
    try:
        return bool(json.loads(draft.read_bytes()))
    except (OSError, ValueError):
        return False


def _proof(row: Row, folder: Path, failure: str | None) -> Proof:
    if failure is None:
        failure = without_source(flaws.cause(row), row["source"]) or "there is no verdict to prove"
    return Proof(
        position=row["position"],
        source=row["source"],
        name=row["name"],
        verdict=row["verdict"],
        file=None if failure else folder / file_name(row["position"] + 1, row["name"], "json"),
        message=failure,
    )


def _files(proofs: Iterable[tuple[Proof, Row]], drafts: Path) -> Iterator[tuple[str, bytes]]:
    yield CHECKER, resources.files("nonobatch").joinpath("proof_checker.py").read_bytes()
    for proof, row in proofs:
        if proof.file:
            yield proof.file.name, _draft(drafts, row).read_bytes()
