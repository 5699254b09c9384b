"""Put the page together. Its style, script, pictures and data are all inside it."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from jinja2 import Environment, StrictUndefined, Template
from markupsafe import Markup

from nonobatch.collection.findings import Findings
from nonobatch.collection.sql import Database, open_database
from nonobatch.collection.view import Collection
from nonobatch.rendering.report import words
from nonobatch.rendering.report.cards import make_cards, make_notices
from nonobatch.rendering.report.listing import list_puzzles
from nonobatch.rendering.report.plots import plot_difficulty, plot_time
from nonobatch.rendering.report.replays import make_replays
from nonobatch.rendering.report.survey import Author, Survey, list_authors
from nonobatch.rendering.report.trees import FANNED_OUT, make_trees
from nonobatch.results.completion import shortfall
from nonobatch.results.location import Location
from nonobatch.results.manifest import Unchecked, read_manifest, unchecked_in_words
from nonobatch.text import counted
from nonobatch.verdict import Verdict
from nonobatch.version import VERSION

_MEANINGS = {
    Verdict.UNIQUE: "exactly one solution",
    Verdict.MULTIPLE: "more than one solution",
    Verdict.SOLVED: "uniqueness not checked",
    Verdict.UNSOLVABLE: "no solution",
    Verdict.TIMEOUT: "time ran out",
    Verdict.INVALID: "could not be read",
    Verdict.ERROR: "the solver failed",
    Verdict.CANCELLED: "stopped by request",
}
_SCRIPTS = ("board.js", "state.js", "cards.js", "table.js", "viewer.js")  # joined into one module


class Page(NamedTuple):
    html: str
    notes: list[str]  # what it lacks, which the page also says


def make_page(folder: Location, announce: Callable[[], None] | None = None) -> Page:
    """The report on the rows that the folder holds now. `announce` is called if kernels must be compiled."""
    with open_reporter(folder, announce) as reporter:
        return reporter.page()


@contextmanager
def open_reporter(folder: Location, announce: Callable[[], None] | None = None) -> Iterator[Reporter]:
    with open_database(folder) as database:
        yield Reporter(folder, database, announce)


class Reporter:
    """Makes either the whole run's page or its authors' pages, from one reading of the folder."""

    def __init__(self, folder: Location, database: Database, announce: Callable[[], None] | None) -> None:
        self._database, self._announce = database, announce
        self._title = words.shown(folder.resolve().name)
        self._manifest = read_manifest(folder)
        self._file_of = Collection(folder).file_of
        self._findings = Findings.of(self._manifest)
        self._require = None if self._findings.grades else self._findings.require
        self._run_size: int = database.execute("SELECT count(*) FROM current").fetchall()[0][0]
        self.unfinished = shortfall(folder, self._run_size)

    def authors(self) -> list[Author]:
        return list_authors(self._database)

    def page(self, author: Author | None = None) -> Page:
        failure = (
            None if author else self._findings.failure
        )  # the rest of the run is not for an author to see
        survey = Survey(self._database, author.positions if author else None)
        unchecked = Unchecked() if author else Unchecked.from_json(self._manifest)
        content = self._gather(survey)
        left_out = list(_left_out(content))
        html = _render(
            **content,
            title=self._title,
            byline=_byline(author),
            manifest=self._manifest,
            headline=_headline(
                survey, self._require, content["flawed"], bool(self.unfinished), bool(failure)
            ),
            failure=failure,
            unfinished=self.unfinished,
            unchecked=unchecked_in_words(unchecked.files),
            unchecked_names=_names_of(unchecked),
            left_out=left_out,
        )
        return Page(html, [self.unfinished, *left_out] if self.unfinished else left_out)

    def _gather(self, survey: Survey) -> dict[str, Any]:
        replays = make_replays(survey, self._run_size, self._announce)
        listing = list_puzzles(survey, [replay.position for replay in replays])
        return {
            "total": survey.total,
            "verdicts": survey.verdicts,
            "require": self._require,
            **survey.counts(
                flawed=survey.flawed,
                missed=f"{survey.flawed} AND verdict = '{Verdict.UNIQUE}'",
                warned=survey.only_warned,
                duplicates="duplicate_of IS NOT NULL",
                repeats="repeat IS NOT NULL",
                fanned_out=FANNED_OUT,
            ),
            "seconds": survey.value("coalesce(sum(cpu_seconds), 0)"),
            "median_seconds": survey.value(
                f"coalesce(median(cpu_seconds) FILTER (verdict <> '{Verdict.INVALID}'), 0)"
            ),
            "cards": make_cards(survey, self._file_of),
            "notices": make_notices(survey),
            "puzzles": listing.puzzles,
            "sheets": listing.sheets,
            "time_plot": plot_time(survey),
            "difficulty_plot": plot_difficulty(survey),
            "trees": make_trees(survey),
            "replays": [replay for replay in replays if replay.position in listing.sheets],
        }


def _byline(author: Author | None) -> str:
    if author is None:
        return ""
    return f"Puzzles by {words.shown(author.name)}" if author.name else "Puzzles that name no author"


def _names_of(unchecked: Unchecked) -> list[str]:
    """Those that could hold a puzzle come first."""
    names = list(map(words.shown, dict.fromkeys([*unchecked.names, *unchecked.paths])))
    unnamed = unchecked.files - len(names)
    return names + [f"{counted(unnamed, 'file')} not named in the results"] * (unnamed > 0)


def _headline(survey: Survey, require: str | None, flawed: int, is_unfinished: bool, has_failed: bool) -> str:
    puzzles = counted(survey.total, "puzzle") + " so far" * is_unfinished
    if not survey.total:
        return "No results yet"
    if flawed:
        return f"{flawed:,} of {puzzles} {'needs' if flawed == 1 else 'need'} attention"
    if has_failed:
        return f"{puzzles} checked, but verify failed"
    if solved := survey.verdicts.get(Verdict.SOLVED):
        return f"{puzzles} solved, {solved:,} not checked for uniqueness"
    within = f" and within the grade {require}" if require else ""
    return f"{puzzles}, {'all ' * (survey.total > 1)}proven unique{within}"


def _left_out(content: dict[str, Any]) -> Iterator[str]:
    for part, whole, wording in (
        ("cards", "flawed", "Details are shown for {} of the {} puzzles that need attention"),
        ("notices", "warned", "Warnings are shown for {} of the {} other puzzles that have one"),
        ("puzzles", "total", "The table lists {} of the {} puzzles, the flawed and the slowest"),
        (
            "trees",
            "fanned_out",
            "Branch trees are shown for the slowest {} of the {} puzzles that fanned out",
        ),
    ):
        if (shown := len(content[part])) < content[whole]:
            yield (
                wording.format(f"{shown:,}", f"{content[whole]:,}")
                + f"; {content[whole] - shown:,} left out."
            )


def _render(**content: Any) -> str:
    script = "".join(map(_asset, _SCRIPTS))
    return _template().render(
        **content,
        version=VERSION,
        meanings=_MEANINGS,
        card_scripts={card.position: card.script for card in content["cards"]},
        replay_scripts={replay.position: replay.script for replay in content["replays"]},
        style=Markup(_asset("page.css")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


@cache
def _template() -> Template:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(
        counted=counted, brief=words.brief, duration=words.duration, number="{:,}".format
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.from_string(_asset("page.html"))


def _asset(name: str) -> str:
    return files("nonobatch.rendering.report").joinpath(name).read_text(encoding="utf-8")
