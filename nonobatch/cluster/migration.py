"""What a run that was submitted in Redis format 1 never recorded, and how a client does without.

`lua/migrate.lua` brings an older run to the present format, but cannot supply these.
"""

from __future__ import annotations

from nonobatch.batch.units import Job, Row
from nonobatch.results.positions import Fingerprints, fingerprint_of, fingerprint_of_row
from nonobatch.results.row_tables import Rows


class LateCheck:
    """Format 1's ids cover the clues, but not the reader's note. That is checked when the row arrives."""

    def __init__(self) -> None:
        self._expected = Fingerprints()

    def accepts(self, job: Job, stored_id: bytes) -> bool:
        """Whether this is the job's id in format 1. If so, its row will be checked."""
        puzzle_id = job.entry.puzzle.id if job.entry.puzzle else None
        if int.from_bytes(stored_id) != fingerprint_of_row(puzzle_id, "", None, None, None):
            return False
        self._expected[job.position] = fingerprint_of(job.entry, with_metadata=False)
        return True

    def __bool__(self) -> bool:
        """Whether any row is to be checked."""
        return len(self._expected) > 0

    def has_changed(self, row: Row) -> bool:
        if not (expected := self._expected[row["position"]]):
            return False
        return expected != fingerprint_of_row(
            row["puzzle_id"], row["source"], row["warning"], row["message"], None
        )


def mark_unknown_metadata(rows: Rows, run_fields: dict[str, str]) -> None:
    """Format 1's jobs carry no metadata, which is not to say that their puzzles had none."""
    if run_fields.get("first_format") == "1":
        for row in rows.single:
            if row["metadata"] == "{}":
                row["metadata"] = None
        for table in rows.tables:
            table["metadata"] = [None if text == "{}" else text for text in table["metadata"]]
