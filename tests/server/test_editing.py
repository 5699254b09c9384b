"""The routes that the editor needs. tests/browser tests them at work."""

import json

import httpx
import pytest

from nonobatch import Puzzle, render, write
from nonobatch.formats import read_one
from nonobatch.service.solve import assess
from tests.conftest import ROOT
from tests.server.support import MULTIPLE, UNIQUE, UNSOLVABLE, error_of


@pytest.mark.parametrize(
    ("body", "verdict", "grade", "ambiguous", "broken"),
    [
        (UNIQUE, "unique", "simple", 0, False),
        (MULTIPLE, "multiple", None, 4, False),
        (UNSOLVABLE, "unsolvable", None, 0, True),
    ],
)
def test_assess(server, body, verdict, grade, ambiguous, broken):
    found = server.http.post("/v1/assess", content=body).json()
    assert (found["verdict"], found["grade"], len(found["ambiguous"])) == (verdict, grade, ambiguous)
    assert (found["stall"]["broken_line"] is not None, found["complete"]) == (broken, True)


def test_assess_holds_a_puzzle_to_the_required_grade(server):
    anchor = (ROOT / "datasets/magazine/anchor.non").read_bytes()

    def is_flawed(**query):
        return server.http.post("/v1/assess", content=anchor, params=query).json()["flawed"]

    assert (is_flawed(), is_flawed(require="lookahead"), is_flawed(require="line")) == (False, False, True)
    assert is_flawed(require="lookahead", analysis_timeout=1e-9)  # it has no grade


def test_an_analysis_with_no_time_keeps_the_verdict_and_says_that_it_is_partial():
    puzzle = Puzzle([[1]] * 6, [[1]] * 6)
    hurried = assess(puzzle, require="line", timeout=10, analysis_timeout=1e-9)
    assert (hurried.verdict, hurried.complete, hurried.ambiguity_partial) == ("multiple", False, True)
    assert len(assess(puzzle, require="line", timeout=10, analysis_timeout=10).ambiguous) == 36


def test_convert_says_what_it_leaves_out(server):
    body = b'{"rows": [[1]], "columns": [[1]], "issue": 7}\n{"rows": [["x"]], "columns": [[1]]}\n'
    response = server.http.post("/v1/convert?to=nin", content=body)
    assert response.content == write(Puzzle([[1]], [[1]]), format="nin")
    unreadable, metadata = json.loads(response.headers["Nonobatch-Warnings"])
    assert unreadable.startswith("left out: upload, line 2")
    assert "left out: the metadata of 1 puzzle" in metadata
    assert "not an output format" in error_of(server.http.post("/v1/convert?to=doc", content=UNIQUE), 422)


def test_scan_finds_a_grid_or_says_why_not(server):
    image = render(key := read_one(ROOT / "datasets/magazine/key.non").puzzle, to="png", solution=True).data
    found = server.http.post("/v1/scan?size=20x10", content=image).json()
    assert tuple(found["puzzle"]["goal"]) == key.goal
    for query, cause in (
        ("size=0x10", "1 to 200"),
        ("size=20x10&corners=1,2", "corners"),
        ("size=20x10&level=300", "1 to 254"),
    ):
        assert cause in error_of(server.http.post(f"/v1/scan?{query}", content=image), 422)


def test_the_page_is_served_with_the_reports_own_drawing_code(server):
    board = httpx.get(f"{server.url}/static/board.js", trust_env=False)
    assert board.content == (ROOT / "nonobatch/rendering/report/board.js").read_bytes()
    assert "javascript" in board.headers["content-type"]
    assert "not found" in error_of(server.http.get("/static/page.py"), 404)
