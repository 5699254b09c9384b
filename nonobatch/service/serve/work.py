"""A served run: checking its upload, and working on it."""

from __future__ import annotations

import hashlib
import json
import time
from collections import deque
from collections.abc import Callable
from dataclasses import asdict, fields, replace
from typing import Any

from nonobatch.atomic import sync
from nonobatch.batch.execute import checked
from nonobatch.batch.units import Settings
from nonobatch.cluster.ledger import LONGEST_NAME
from nonobatch.collection.view import kept_collection
from nonobatch.formats.reading import Reading
from nonobatch.results.folder import ResultsFolder
from nonobatch.results.manifest import find_manifest
from nonobatch.results.parts import Arrivals
from nonobatch.service.change import retry_puzzles
from nonobatch.service.execution import Cancel, Execution, Progress
from nonobatch.service.serve.browse import sign_of_changes, standing_of
from nonobatch.service.serve.storage import RunFolder, RunProgress, RunRequest, write_durably
from nonobatch.service.serve.uploads import Upload
from nonobatch.service.verify import Standard, checking, seek_required_fixes
from nonobatch.text import printable
from nonobatch.verdict import Verdict

REPORT_SECONDS = 0.2  # between reports to the server
SAVE_SECONDS = 10.0
RATE_REPORTS = 50  # the rate is measured over this many reports


def settings_of(parameters: dict[str, Any]) -> dict[str, Any]:
    """A run's settings, as its request keeps them. One that is to be verified is analysed."""
    chosen = {field.name: parameters[field.name] for field in fields(Settings) if field.name in parameters}
    chosen["analyze"] |= parameters["strict"] or parameters["require"] is not None
    return asdict(Settings(**chosen))


def keep_upload(
    upload: Upload, draft: RunFolder, settings: dict[str, Any], reading: dict[str, Any], *, is_local: bool
) -> str:
    """Refuse a run that could never start, or else make its upload durable. Returns a digest of the files."""
    known = checked(Settings(**settings), is_local=is_local)
    next(upload.entries(**reading))
    upload.contents.flush()
    sync(draft.upload)
    with draft.upload.open("rb") as contents:
        digest = hashlib.file_digest(contents, "sha256")
    write_durably(draft.listing, text := json.dumps(upload.listing))
    digest.update(text.encode())
    with ResultsFolder(draft.path, known):  # so that its results can be read, as none, from the start
        return digest.hexdigest()


def see_through(
    folder: RunFolder,
    request: RunRequest,
    broker: str | None,
    jobs: int | None,
    memory_limit: int,
    emit: Callable[[RunProgress], None],
) -> None:
    """Start or resume the run, and see it to its end."""
    reporter = _Reporter(folder, request, emit)
    name = printable(request.name or "").strip()[:LONGEST_NAME] or None
    execution = Execution(
        broker, name, jobs, None if broker else memory_limit, request.deadline, reporter.note
    )
    if request.retry is not None:
        retry_puzzles(folder.path, **request.retry, execution=execution)
        return reporter.finish()
    settings, reading = Settings(**request.settings), Reading(**request.reading)
    with folder.upload.open("rb") as contents:
        files = Upload(contents, json.loads(folder.listing.read_bytes())).files()
        standard = Standard(request.require, request.strict)
        with checking(files, standard, settings, reading, execution, folder.path) as checked:
            seek_required_fixes(checked.collection, settings, execution, is_locked=True)
    return reporter.finish(skipped=list(checked.summary.skipped), unchecked=checked.summary.unchecked)


def give_up(folder: RunFolder, progress: RunProgress, failure: str) -> RunProgress:
    """End the run. Its counts may include rows that were never stored, so `changes=-1` forces a recount."""
    stored = Arrivals(folder.path).count()
    progress = replace(progress, collected=stored, changes=-1, hard=0, reviews=0, fixes=0, passed=False)
    folder.save_progress(progress := replace(progress, ended=True, stop=Verdict.ERROR.value, failure=failure))
    return progress


def as_it_stands(folder: RunFolder, request: RunRequest, progress: RunProgress) -> RunProgress:
    """The progress of a run that has ended, with the changes that have been made to its puzzles."""
    changes = sign_of_changes(folder.path)  # first, so that the rest is never older than it says
    passed, flawed, counts = standing_of(collection := kept_collection(folder.path))
    if not request.settings["analyze"]:
        return replace(progress, counts=counts, changes=changes, unchecked=None)
    is_whole = collection.count_as_run() == progress.total and not progress.failure
    return replace(progress, counts=counts, changes=changes, passed=passed and is_whole, flawed=flawed)


class _Reporter:
    def __init__(self, folder: RunFolder, request: RunRequest, emit: Callable[[RunProgress], None]) -> None:
        self._folder = folder
        self._request = request
        self._emit = emit
        self._arrivals = Arrivals(folder.path)
        self._latest = folder.load()[1]
        self._saved = time.monotonic()
        self._began = self._saved, self._latest.done  # when, and how many were done
        self._reports: deque[tuple[float, int]] = deque(maxlen=RATE_REPORTS)  # likewise

    def note(self, progress: Progress) -> None:
        now, latest = time.monotonic(), self._latest
        is_due = not self._reports or now - self._reports[-1][0] >= REPORT_SECONDS
        if not is_due and progress.done != progress.total:
            return
        if self._request.retry is not None:  # every puzzle has its row, so only the work at hand changes
            latest = replace(latest, hard=progress.read - progress.done, fixes=progress.fixes)
        elif progress.fixes:
            latest = replace(latest, fixes=progress.fixes)
        else:
            names = ("counts", "read", "total", "hard", "reviews", "fixes")
            latest = replace(latest, **{name: getattr(progress, name) for name in names})
            if progress.crashes or progress.expired_leases:
                latest = replace(latest, crashes=progress.crashes, expired_leases=progress.expired_leases)
        self._latest = latest
        if not is_due:
            return
        self._reports.append((now, latest.done))
        self._emit(report := self._report(*self._reports[0]))
        if now - self._saved > SAVE_SECONDS:
            self._folder.save_progress(report)
            self._saved = now
        if self._folder.cancelled.exists():
            raise Cancel

    def finish(self, **found: Any) -> None:
        report = replace(self._report(*self._began), hard=0, fixes=0, ended=True, **found)
        report, deadline = as_it_stands(self._folder, self._request, report), self._request.deadline
        stop = None
        if Verdict.CANCELLED in report.counts or self._folder.cancelled.exists():
            stop = Verdict.CANCELLED.value
        elif Verdict.TIMEOUT in report.counts and deadline and time.time() > deadline - 1:
            stop = Verdict.TIMEOUT.value  # a run winds up in the last second before its deadline
        self._folder.save_progress(report := replace(report, stop=stop))
        self._emit(report)

    def _report(self, since: float, done_then: int) -> RunProgress:
        return replace(
            self._latest,
            collected=self._arrivals.count(),
            rate=max(0, self._latest.done - done_then) / (time.monotonic() - since),
            cluster_run=(find_manifest(self._folder.path) or {}).get("run_id"),
        )
