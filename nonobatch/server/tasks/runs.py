"""The tasks of a run: checking its upload, and working on it."""

from __future__ import annotations

import hashlib
import json
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

from nonobatch.atomic import sync
from nonobatch.batch.execute import checked
from nonobatch.batch.units import Settings
from nonobatch.cluster.ledger import LONGEST_NAME
from nonobatch.formats.uploads import NamedFile, read_named
from nonobatch.results.folder import ResultsFolder
from nonobatch.results.manifest import find_manifest
from nonobatch.results.parts import Arrivals
from nonobatch.server.storage import RunFolder, RunProgress, RunRequest, write_durably, writing
from nonobatch.server.tasks import uploads
from nonobatch.service import run as runs
from nonobatch.service import verify
from nonobatch.service.pack_numbers import numbered
from nonobatch.text import printable
from nonobatch.verdict import Verdict

REPORT_SECONDS = 0.2  # between reports to the server
SAVE_SECONDS = 10.0
RATE_REPORTS = 50  # the rate is measured over this many reports
SKIPPED_LISTED = 1000


def prepare(
    draft: RunFolder,
    content_type: str,
    filename: str,
    settings: dict[str, Any],
    reading: dict[str, Any],
    *,
    is_local: bool,
) -> str:
    """Refuse a run that could never start, or else make its upload durable. Returns a digest of the files."""
    known = checked(Settings(**settings), is_local=is_local)
    with writing(), draft.body.open("rb") as body, draft.upload.open("w+b") as contents:
        listing = uploads.split(body, content_type, filename, contents)
        draft.body.unlink()
        uploads.check_unpacked_size(contents, listing)
        next(read_named(uploads.named_files(contents, listing), **reading))
        contents.seek(0)
        digest = hashlib.file_digest(contents, "sha256")
        sync(draft.upload)
    write_durably(draft.listing, text := json.dumps(listing))
    digest.update(text.encode())
    with ResultsFolder(draft.path, known):  # so that its results can be read, as none, from the start
        return digest.hexdigest()


def work(
    folder: RunFolder,
    request: RunRequest,
    broker: str | None,
    jobs: int | None,
    memory_limit: int,
    emit: Callable[[RunProgress], None],
) -> None:
    """Start or resume the run, and see it to its end."""
    reporter = _Reporter(folder, request, emit)
    options: dict[str, Any] = (
        request.settings
        | request.reading
        | {
            "deadline": None if request.deadline is None else datetime.fromtimestamp(request.deadline, UTC),
            "name": printable(request.name or "").strip()[:LONGEST_NAME] or None,
            "broker": broker,
            "jobs": jobs,
            "memory_limit": memory_limit,
            "progress": reporter.note,
        }
    )
    if request.require or not request.settings["analyze"]:
        with stored_files(folder) as files:
            summary = runs.run(files, folder.path, **options)
        if not request.require:
            return reporter.finish(summary.skipped, None)
        # `verify` resumes the folder and looks for fixes. Only a deadline can cut that short.
        reporter.end_solving()
        options |= {"progress": None} | ({"deadline": timedelta(0)} if folder.cancelled.exists() else {})
    with stored_files(folder) as files:
        found = verify.verify(files, folder.path, require=request.require, strict=request.strict, **options)
    write_durably(folder.verification, "".join(verify.json_pieces(_with_numbers(found, folder, request))))
    return reporter.finish(found.skipped, found)


def _with_numbers(found: verify.Verification, folder: RunFolder, request: RunRequest) -> verify.Verification:
    """Add each flaw's number in its pack, which `verify` can look up only in files on disk."""
    numbers = dict.fromkeys(each.position for listed in (found.flaws, found.warnings) for each in listed)
    with stored_files(folder) as files:
        entries = numbered(read_named(files, **request.reading))
        for position, (number, _) in zip(range(max(numbers, default=-1) + 1), entries, strict=False):
            if position in numbers:
                numbers[position] = number
    return replace(
        found,
        flaws=[
            replace(flaw, number=numbers[flaw.position], repairable=flaw.fix is not None)
            for flaw in found.flaws
        ],
        warnings=[replace(notice, number=numbers[notice.position]) for notice in found.warnings],
    )


@contextmanager
def stored_files(folder: RunFolder) -> Iterator[list[NamedFile]]:
    """A run's upload. Each file can be read once."""
    with folder.upload.open("rb") as contents:
        yield uploads.named_files(contents, json.loads(folder.listing.read_bytes()))


class _Reporter:
    def __init__(self, folder: RunFolder, request: RunRequest, emit: Callable[[RunProgress], None]) -> None:
        self._folder = folder
        self._deadline = request.deadline
        self._emit = emit
        self._arrivals = Arrivals(folder.path)
        self._latest = runs.Progress(counts={})
        self._began = self._saved = time.monotonic()
        self._reports: deque[tuple[float, int]] = deque(maxlen=RATE_REPORTS)  # when, and how many were done

    def note(self, progress: runs.Progress) -> None:
        self._latest, now = progress, time.monotonic()
        if self._reports and now - self._reports[-1][0] < REPORT_SECONDS:
            return
        self._reports.append((now, progress.done))
        self._emit(report := self._report(*self._reports[0]))
        if now - self._saved > SAVE_SECONDS:
            self._folder.save_progress(report)
            self._saved = now
        if self._folder.cancelled.exists():
            raise runs.Cancel

    def end_solving(self) -> None:
        self._emit(self._report(self._began, self._latest.resumed))

    def finish(self, skipped: tuple[str, ...], found: verify.Verification | None) -> None:
        report = self._report(self._began, self._latest.resumed)
        stop = None
        if Verdict.CANCELLED in report.counts or self._folder.cancelled.exists():
            stop = Verdict.CANCELLED.value
        elif Verdict.TIMEOUT in report.counts and self._deadline and time.time() > self._deadline - 1:
            stop = Verdict.TIMEOUT.value  # a run winds up in the last second before its deadline
        report = replace(
            report,
            total=report.read,
            stop=stop,
            skipped=list(skipped[:SKIPPED_LISTED]),
            passed=None if found is None else found.passed,
            passes_if_mended=None if found is None else replace(found, flaws=[]).passed,
            flawed=None if found is None else len(found.flaws),
            unchecked=None if found is None else found.unchecked,
            ended=True,
        )
        self._folder.save_progress(report)
        self._emit(report)

    def _report(self, since: float, done_then: int) -> RunProgress:
        progress, seconds = self._latest, time.monotonic() - since
        return RunProgress(
            counts=progress.counts,
            read=progress.read,
            total=progress.total,
            collected=self._arrivals.count(),
            hard=progress.hard,
            reviews=progress.reviews,
            crashes=progress.crashes,
            expired_leases=progress.expired_leases,
            rate=(progress.done - done_then) / seconds,
            cluster_run=(find_manifest(self._folder.path) or {}).get("run_id"),
        )
