"""What the report asks of the results. Totals cover every row; whole rows are read only for a chosen few."""

from __future__ import annotations

import hashlib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from nonobatch.collection.rows import CurrentRow
from nonobatch.collection.sql import Database
from nonobatch.results.folder import NO_AUTHOR_PAGE
from nonobatch.results.schema import VERDICTS
from nonobatch.verdict import Verdict

_UNKNOWN_SHADE = "#808080"


class Survey:
    """Asks only the view `surveyed`, so that a page about some `positions` can learn nothing of the rest.

    A database serves one survey at a time.
    """

    def __init__(self, database: Database, positions: Sequence[int] | None) -> None:
        self._database = database
        # `solved` puzzles get no cards unless a grade was required: their run asked for one solution only.
        self.flawed = f"(flawed AND (verdict <> '{Verdict.SOLVED}' OR require IS NOT NULL))"
        self.only_warned = f"(warned AND NOT {self.flawed})"
        if positions is None:
            database.execute("CREATE OR REPLACE VIEW surveyed AS FROM current")
        else:  # a table, so that each page reads the parts once
            # Whose the earlier puzzles are is not for an author to see.
            repeat = "if(repeat IS NULL, NULL, 'repeats a puzzle of an earlier issue') AS repeat"
            theirs = f"SELECT * REPLACE ({repeat}) FROM current WHERE {_among(positions)}"
            database.execute(f"CREATE OR REPLACE TABLE surveyed AS {theirs}")
        counts = dict(self.pairs("SELECT verdict, count(*) FROM surveyed GROUP BY verdict"))
        self.verdicts: dict[str, int] = {name: counts[name] for name in VERDICTS if name in counts}
        self.total: int = sum(counts.values())

    def pairs(self, sql: str) -> list[tuple[Any, Any]]:
        return self._database.execute(sql).fetchall()

    def value(self, expression: str) -> Any:
        return self._database.execute(f"SELECT {expression} FROM surveyed").fetchall()[0][0]

    def counts(self, **conditions: str) -> dict[str, int]:
        """Of the rows that meet each condition. One query for all, since each query opens every part."""
        counts = ", ".join(f"count(*) FILTER ({condition})" for condition in conditions.values())
        return dict(zip(conditions, self.value(f"[{counts}]"), strict=True))

    def first(self, limit: int, condition: str, order: str = "position") -> list[int]:
        """The positions of the first rows that meet the condition."""
        sql = f"SELECT position FROM surveyed WHERE {condition} ORDER BY {order}, position LIMIT {limit}"
        return [position for (position,) in self._database.execute(sql).fetchall()]

    def of_each_verdict(self, limit: int, condition: str, order: str = "position") -> list[int]:
        """As `first`, with verdicts taking turns, so that a common one cannot crowd out a rare one."""
        turn = f"row_number() OVER (PARTITION BY verdict ORDER BY {order}, position)"
        return self.first(limit, condition, turn)

    def rows(self, positions: Sequence[int], columns: str = "*") -> Iterator[CurrentRow]:
        """These rows in this order, one at a time, since one may hold megabytes."""
        if not positions:
            return
        order = f"list_position({_list(positions)}, position)"
        for row in self.select(f"SELECT {columns} FROM surveyed WHERE {_among(positions)} ORDER BY {order}"):
            if row.get("palette"):
                row["background"], *row["palette"] = map(_shade, (row["background"], *row["palette"]))
            yield row

    def select(self, sql: str) -> Iterator[Any]:
        """Each row as a dict."""
        with self._database.cursor() as cursor:
            names = [column[0] for column in cursor.execute(sql).description]
            while (values := cursor.fetchone()) is not None:
                yield dict(zip(names, values, strict=True))


class Author(NamedTuple):
    name: str  # empty for the puzzles that name none
    file_name: str
    positions: list[int]


def list_authors(database: Database) -> list[Author]:
    """Names that differ only in spacing, or in how an accent is encoded, are one author."""
    positions: dict[str, list[int]] = defaultdict(list)
    for name, theirs in database.execute("SELECT author, list(position) FROM current GROUP BY 1").fetchall():
        positions[" ".join(unicodedata.normalize("NFC", name or "").split())] += theirs
    return [Author(name, _file_name(name), positions[name]) for name in sorted(positions)]


def _file_name(name: str) -> str:
    """The digest tells apart names that reduce to the same letters, and is the same in every run.

    So a page is never replaced by another author's, even on a disk that ignores case.
    """
    if not name:
        return NO_AUTHOR_PAGE
    letters = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name)).lower()
    slug = "-".join(re.findall("[a-z0-9]+", letters))[:40].rstrip("-") or "author"
    return f"{slug}-{hashlib.sha256(name.encode()).hexdigest()[:16]}.html"


def _list(positions: Sequence[int]) -> str:
    return f"'[{','.join(map(str, positions))}]'::BIGINT[]"


def _among(positions: Sequence[int]) -> str:
    return f"position IN (SELECT unnest({_list(positions)}))"


def _shade(color: str) -> str:
    """One colour that cannot be drawn should not cost the whole report."""
    return color if re.fullmatch(r"#([0-9a-fA-F]{3}){1,2}", color) else _UNKNOWN_SHADE
