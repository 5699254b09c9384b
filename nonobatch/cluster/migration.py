"""How a client makes up for what a run in an older Redis format never recorded.

`lua/migrate.lua` brings an older run to the present format, but cannot supply what is missing.
"""

from __future__ import annotations

from nonobatch.batch.units import Job, Row
from nonobatch.results.positions import Fingerprints, fingerprint_of, fingerprint_of_clues, fingerprint_of_row
from nonobatch.results.row_tables import Rows


class LateCheck:
    """An older id covers only a part of its job, so the rest is checked when the job's row arrives."""

    def __init__(self) -> None:
        self._expected = Fingerprints()

    def accepts(self, job: Job, stored_id: bytes) -> bool:
        """Whether this is the job's id in format 1 or 2. If so, its row will be checked."""
        older_ids = fingerprint_of_clues(job.entry), fingerprint_of(job.entry, with_extras=False)
        if int.from_bytes(stored_id) not in older_ids:
            return False
        self._expected[job.position] = fingerprint_of(job.entry, with_metadata=False)
        return True

    def __bool__(self) -> bool:
        """Whether any row is to be checked."""
        return len(self._expected) > 0

    def has_changed(self, row: Row) -> bool:
        expected = self._expected[row["position"]]
        return bool(expected) and expected != fingerprint_of_row({**row, "metadata": None})


def mark_unknown_metadata(rows: Rows, run_fields: dict[str, str]) -> None:
    """Format 1's jobs carry no metadata, which is not to say that their puzzles had none."""
    if run_fields.get("first_format") == "1":
        for row in rows.single:
            if row["metadata"] == "{}":
                row["metadata"] = None
        for table in rows.tables:
            table["metadata"] = [None if text == "{}" else text for text in table["metadata"]]
