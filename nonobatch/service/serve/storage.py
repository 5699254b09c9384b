"""What the server keeps on disk.

    DIR/ID/                            a run's results folder, like any other
    DIR/ID/.server/request.json        what was asked for
    DIR/ID/.server/upload, files.json  the files that were sent, end to end, and their names and sizes
    DIR/ID/.server/progress.json       how far the run had come; final once it says `ended`
    DIR/ID/.server/cancelled           present if the run is to stop
    DIR/.nonobatch.scratch/            runs not yet accepted or being removed; emptied at each start
    DIR/.nonobatch.token               the token that the server made up at its start, if it was given none

A run is made whole in the scratch folder, synced, and renamed into place before it is accepted.
"""

from __future__ import annotations

import fcntl
import json
import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from nonobatch.atomic import atomic_write, sync
from nonobatch.errors import ResultsError

FORMAT = 1


@dataclass(frozen=True, kw_only=True)
class RunRequest:
    """Times are seconds since the epoch."""

    settings: dict[str, Any]
    reading: dict[str, Any]  # how to read the upload: fields of `Reading`
    name: str | None
    require: str | None
    strict: bool
    created: float
    deadline: float | None
    idempotency_key: str | None
    digest: str  # of the parameters and the files, to tell a repeated request from another
    version: str
    format: int = FORMAT
    retry: dict[str, Any] | None = None  # its parameters, once the run has ended and been asked to carry on


@dataclass(frozen=True, kw_only=True)
class RunProgress:
    counts: dict[str, int] = field(default_factory=dict)
    read: int = 0
    total: int | None = None
    collected: int = 0  # rows on disk
    hard: int = 0
    reviews: int = 0
    fixes: int = 0
    crashes: int = 0
    expired_leases: int = 0
    rate: float = 0.0
    cluster_run: str | None = None
    skipped: list[str] = field(default_factory=list)
    passed: bool | None = None
    flawed: int | None = None
    unchecked: int | None = None  # how many files `verify` skipped
    changes: int = 0  # `sign_of_changes` when `counts`, `passed` and `flawed` were worked out
    stop: str | None = None
    ended: bool = False
    failure: str | None = None  # why it was given up, perhaps with puzzles that have no row

    @property
    def done(self) -> int:
        return sum(self.counts.values())


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.own = own = path / ".server"
        self.body = own / "body"  # as it arrived, until it has been split into files
        self.upload = own / "upload"
        self.listing = own / "files.json"
        self.request = own / "request.json"
        self.progress = own / "progress.json"
        self.cancelled = own / "cancelled"

    def load(self) -> tuple[RunRequest, RunProgress]:
        request = json.loads(self.request.read_bytes())
        if request["format"] > FORMAT:
            raise ValueError(f"it was accepted by nonobatch {request['version']}, which is newer")
        progress = json.loads(self.progress.read_bytes()) if self.progress.exists() else {}
        if progress.pop("passes_if_mended", None) is not None:  # release 1.1 kept the whole list elsewhere
            progress["skipped"] = json.loads((self.own / "verification.json").read_bytes())["skipped"]
        return RunRequest(**request), RunProgress(**progress)

    def save_request(self, request: RunRequest) -> None:
        write_durably(self.request, json.dumps(asdict(request), indent=2))

    def reopen(self, request: RunRequest, progress: RunProgress) -> None:
        """The progress comes last, since it is what makes a restarted server take the run up."""
        self.save_request(request)
        with writing():
            self.cancelled.unlink(missing_ok=True)
        self.save_progress(progress)

    def save_progress(self, progress: RunProgress) -> None:
        write_durably(self.progress, json.dumps(asdict(progress)))


class DataFolder:
    """DIR, locked for one server until its process ends."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.scratch = self.path / ".nonobatch.scratch"
        self.empty = self.scratch / "empty"
        self.token = self.path / ".nonobatch.token"
        with writing():
            self.path.mkdir(0o700, parents=True, exist_ok=True)
            try:
                fcntl.flock(os.open(self.path, os.O_RDONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise ResultsError(f"{path} is in use by another nonobatch process") from None
            shutil.rmtree(self.scratch, ignore_errors=True)
            self.empty.mkdir(parents=True, exist_ok=True)

    def keep_token(self, token: str | None) -> None:
        """In a new file, which nobody else can have open."""
        with writing():
            self.token.unlink(missing_ok=True)
            if token:
                with open(os.open(self.token, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
                    file.write(token + "\n")

    def runs(self) -> list[RunFolder]:
        return [RunFolder(file.parents[1]) for file in self.path.glob("*/.server/request.json")]

    def draft(self) -> RunFolder:
        draft = RunFolder(self.scratch / secrets.token_hex(8))
        with writing():
            draft.own.mkdir(parents=True)
        return draft

    def accept(self, draft: RunFolder, request: RunRequest) -> RunFolder:
        stamp = time.strftime("%Y%m%d-%H%M%S", time.gmtime(request.created))
        folder = RunFolder(self.path / f"{stamp}-{secrets.token_hex(4)}")
        draft.save_request(request)
        with writing():
            sync(draft.path)
            draft.path.rename(folder.path)
            sync(self.path)
        return folder

    def remove(self, folder: RunFolder) -> None:
        """It is renamed first, so that a kill cannot leave half a run."""
        if folder.path.exists():
            with writing():
                doomed = folder.path.rename(self.scratch / secrets.token_hex(8))
                sync(self.path)
            shutil.rmtree(doomed, ignore_errors=True)

    def without_path(self, message: str) -> str:
        """A client is not told where the server keeps its data."""
        return message.replace(f"{self.path}{os.sep}", "")


def write_durably(file: Path, text: str) -> None:
    with writing(), atomic_write(file) as stream:
        stream.write(text.encode())


@contextmanager
def writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ResultsError(f"cannot write to the server's data folder: {error.strerror}") from error
