"""The verdicts of hard puzzles whose rows wait for a cross-check or an analysis.

Reviews come last in a run, and a row is written only once. Were it not for this file in the results
folder, an interrupted run would solve those puzzles again. A line holds one puzzle's outcomes under a
hash of the puzzle and the settings, so a line that is stale or cut short is simply never used.
"""

from __future__ import annotations

import hashlib
import json
from contextlib import suppress

from nonobatch.batch import encoding
from nonobatch.batch.units import Conclusion, Job, Outcome, Settings
from nonobatch.errors import ResultsError
from nonobatch.results.folder import SAVED_VERDICTS
from nonobatch.results.storage import Storage


class SavedVerdicts:
    def __init__(self, storage: Storage, settings: Settings) -> None:
        self._storage = storage
        self._settings = encoding.dump_settings(settings)
        self._saved: dict[str, tuple[list[str], int, float | None]] = {}
        for line in storage.read_log(SAVED_VERDICTS):
            with suppress(ValueError):
                key, outcomes, solution_count, charged = json.loads(line)
                self._saved[key] = (outcomes, solution_count, charged)

    def find(self, job: Job) -> Conclusion | None:
        if not self._saved or (found := self._saved.get(self._key(job))) is None:
            return None
        first_try, *outcomes = map(encoding.load_outcome, found[0])
        return Conclusion(job._replace(first_try=first_try), tuple(outcomes), None, *found[1:])

    def add(self, conclusion: Conclusion, solution_count: int) -> None:
        """A disk that is full is reported when rows are written, which matter more."""
        if (key := self._key(conclusion.job)) in self._saved:
            return
        first_try = conclusion.job.first_try or Outcome((), "timeout")
        outcomes = list(map(encoding.dump_outcome, (first_try, *conclusion.outcomes)))
        line = json.dumps([key, outcomes, solution_count, conclusion.charged])
        with suppress(OSError, ResultsError):
            self._storage.append_to_log(SAVED_VERDICTS, [line.encode()])

    def _key(self, job: Job) -> str:
        return hashlib.blake2b(repr((job.entry.puzzle, self._settings)).encode(), digest_size=16).hexdigest()
