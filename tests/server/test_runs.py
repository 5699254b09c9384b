import csv
import io
import json
import random
import zipfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields
from itertools import groupby, product

import pyarrow.parquet as pq
import pytest

import nonobatch
from deploy.local_cluster import wait_for
from nonobatch.server import schemas
from tests.server.support import ENDLESS, ENDLESSLY, MULTIPLE, UNIQUE, UNSOLVABLE, error_of, rows_of

PACK = b"====\n".join([UNIQUE, MULTIPLE, UNSOLVABLE])
EASY = b'{"rows": [[1]], "columns": [[1]]}'


def clues_of(grid):
    def clue(line):
        return tuple(len(list(block)) for cell, block in groupby(line) if cell == "#")

    return tuple(map(clue, grid)), tuple(map(clue, zip(*grid, strict=True)))


def test_ten_thousand_puzzles_are_followed_through_a_kill(any_server):
    server = any_server
    grids = list(product(map("".join, product(".#", repeat=4)), repeat=3))
    solutions = Counter(map(clues_of, grids))
    puzzles = [clues_of(grid) for grid in random.Random(1).choices(grids, k=10_000)]
    upload = "\n".join(json.dumps({"rows": rows, "columns": columns}) for rows, columns in puzzles).encode()
    followed, cursor = [], 0

    def submit():
        return server.http.post("/v1/runs", content=upload, headers={"Idempotency-Key": "k"}).json()["run_id"]

    def follow():
        nonlocal cursor
        response = server.http.get(f"/v1/runs/{run}/results", params={"cursor": cursor, "limit": 3333})
        followed.extend(rows_of(response))
        cursor = int(response.headers["Nonobatch-Cursor"])
        assert cursor == len(followed)
        return response.headers["Nonobatch-Complete"] == "true"

    run = submit()
    server.crash()  # the moment that it is accepted
    server.start()
    wait_for(lambda: follow() or followed, "the first rows")
    server.crash()  # and with part of it stored
    server.start()
    assert submit() == run
    wait_for(follow, "the rest")

    followed.sort(key=lambda row: row["position"])
    assert followed == server.rows(run)
    assert [clues_of(row["solution"]) for row in followed] == puzzles
    assert [row["verdict"] for row in followed] == [
        "unique" if solutions[clues] == 1 else "multiple" for clues in puzzles
    ]
    status = server.status(run)
    assert status["counts"] == Counter(row["verdict"] for row in followed)
    assert (status["state"], status["submitted"], status["collected"]) == ("finished", 10_000, 10_000)
    assert nonobatch.load_results(server.data / run).num_rows == 10_000
    if hasattr(server, "rig"):
        assert not server.rig.ledger.runs()


def test_cancel_gives_every_puzzle_a_row_and_the_cursor_skips_none(any_server):
    server = any_server
    run = server.submit(b"\n".join([ENDLESS, EASY, EASY]), **ENDLESSLY | {"timeout": 600})
    status = server.wait(run, lambda status: status["collected"] == 2)
    assert (status["state"], status["ended"]) == ("running", False)
    assert {field.name for field in fields(nonobatch.Status)} <= set(status)
    early = server.http.get(f"/v1/runs/{run}/results?cursor=0")
    assert [row["position"] for row in rows_of(early)] == [1, 2]
    assert (early.headers["Nonobatch-Cursor"], early.headers["Nonobatch-Complete"]) == ("2", "false")

    assert server.http.post(f"/v1/runs/{run}/cancel").json()["state"] == "stopping"
    assert [row["verdict"] for row in server.rows(run)][1:] == ["unique", "unique"]
    assert [row["position"] for row in rows_of(server.http.get(f"/v1/runs/{run}/results?cursor=2"))] == [0]
    assert server.status(run)["state"] == "cancelled"

    # Cancelled before a kill, with most of it not begun.
    run = server.submit(b"\n".join([ENDLESS] * 300), **ENDLESSLY)
    server.http.post(f"/v1/runs/{run}/cancel").raise_for_status()
    server.crash()
    server.start()
    verdicts = Counter(row["verdict"] for row in server.rows(run))
    assert verdicts.total() == 300 and verdicts["cancelled"] > 250

    run = server.submit(ENDLESS, **ENDLESSLY)
    server.wait(run, lambda status: status["hard"])
    assert server.http.delete(f"/v1/runs/{run}").status_code == 204
    assert "no run" in error_of(server.http.get(f"/v1/runs/{run}"), 404)
    assert run not in [listed["run_id"] for listed in server.http.get("/v1/runs").json()["runs"]]
    assert not (server.data / run).exists()
    if hasattr(server, "rig"):
        assert not server.rig.ledger.runs()


def test_a_deadline_ends_the_run(server):
    status = server.wait(server.submit(ENDLESS, deadline=0.7, **ENDLESSLY))
    assert (status["state"], status["done"]) == ("finished", 1)


def test_uploads_keep_their_names_as_text(server):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("inner/b.non", MULTIPLE)
    files = {
        "june/żółw <b>.non": UNIQUE,
        "../../up.non": UNIQUE,
        f"{server.data.parent}/absolute.non": UNIQUE,
        "x" * 400 + ".non": UNIQUE,
        "june/more.zip": packed.getvalue(),
        "june/broken.non": b"width 2\n",
        "june/README.md": UNIQUE,
        "june/.git/c.non": UNIQUE,
    }
    form = [("file", file) for file in [*files.items(), ("../../up.non", MULTIPLE)]]
    run = server.http.post("/v1/runs", files=form).json()["run_id"]
    assert [(row["source"], row["verdict"]) for row in server.rows(run)] == [
        ("june/żółw <b>.non", "unique"),
        ("up.non", "unique"),
        (f"{server.data.parent}/absolute.non"[1:], "unique"),
        ("x" * 400 + ".non", "unique"),
        ("june/more.zip/inner/b.non", "multiple"),
        ("june/broken.non", "invalid"),
        ("up.non", "multiple"),
    ]
    assert server.status(run)["skipped"] == ["june/README.md", "june/.git/c.non"]
    assert not list(server.data.parent.rglob("*.non"))


def test_results_download_in_each_format(server):
    rows = server.rows(run := server.submit(PACK, filename="june.nonpack"))
    assert [row["verdict"] for row in rows] == ["unique", "multiple", "unsolvable"]
    assert {row["source"] for row in rows} == {server.status(run)["name"]} == {"june.nonpack"}

    def download(route, **parameters):
        return server.http.get(f"/v1/runs/{run}/{route}", params=parameters)

    table = pq.read_table(io.BytesIO(download("results", to="parquet").content))
    assert table.equals(nonobatch.load_results(server.data / run))
    sheet = csv.DictReader(io.StringIO(download("results", to="csv").content.decode("utf-8-sig")))
    assert [line["verdict"] for line in sheet] == [row["verdict"] for row in rows]
    assert rows_of(first := download("results", limit=1)) == rows[:1]
    assert first.headers["Nonobatch-Complete"] == "false"
    assert "only 3 rows" in error_of(download("results", cursor=4), 422)
    report = download("report")
    assert "june.nonpack" in report.text and "sandbox" in report.headers["Content-Security-Policy"]
    assert str(server.data) not in report.text + json.dumps(server.status(run))
    assert server.status(run)["passed"] is None
    assert "not verified" in error_of(download("verification"), 409)


def test_a_run_is_verified_on_request(server):
    run = server.submit(PACK, require="line")
    assert server.wait(run)["passed"] is False
    found = server.http.get(f"/v1/runs/{run}/verification").json()
    assert schemas.Verification(**found).model_dump() == found
    assert [
        (flaw["position"], flaw["number"], flaw["verdict"], flaw["repairable"]) for flaw in found["flaws"]
    ] == [
        (1, 2, "multiple", True),
        (2, 3, "unsolvable", True),
    ]
    assert server.wait(server.submit(UNIQUE, analyze=True))["passed"] is True


def test_a_folder_that_has_lost_rows_is_never_called_complete(server, tmp_path):
    server.wait(run := server.submit(PACK, analyze=True))
    (server.data / run / "results" / "part-000001.parquet").unlink()
    for route in ("results", "results?cursor=0", "report"):
        assert "ended with 3 rows" in error_of(server.http.get(f"/v1/runs/{run}/{route}"), 410)
    (server.data / run).rename(tmp_path / "moved")
    for route in ("results", "report", "verification"):
        assert "moved" in error_of(server.http.get(f"/v1/runs/{run}/{route}"), 410)
    assert server.http.delete(f"/v1/runs/{run}").status_code == 204


def test_a_cancelled_run_does_not_pass(server):
    run = server.submit(b"\n".join([ENDLESS] * 20), require="line", **ENDLESSLY)
    assert "not ended" in error_of(server.http.get(f"/v1/runs/{run}/verification"), 409)
    server.http.post(f"/v1/runs/{run}/cancel").raise_for_status()
    status = server.wait(run)
    assert (status["state"], status["done"], status["passed"]) == ("cancelled", 20, False)


def test_a_file_that_is_not_recognised_fails_a_strict_run(server):
    form = [("file", ("a.non", UNIQUE)), ("file", ("notes.txt", b"Dear editor,"))]
    for strict in (False, True):
        response = server.http.post("/v1/runs", files=form, params={"analyze": True, "strict": strict})
        assert server.wait(run := response.json()["run_id"])["passed"] is not strict
        assert server.http.get(f"/v1/runs/{run}/verification").json()["unrecognized"] == 1


def test_a_file_that_was_not_opened_fails_a_run_unless_it_is_ignored(server):
    form = [("file", ("a.non", UNIQUE)), ("file", ("old/b.eps", b"%!PS"))]
    for ignore in ([], ["*.doc", "old"]):
        response = server.http.post("/v1/runs", files=form, params={"analyze": True, "ignore": ignore})
        assert server.wait(run := response.json()["run_id"])["passed"] is bool(ignore)
        assert server.http.get(f"/v1/runs/{run}/verification").json()["unopened"] == (not ignore)


def test_an_idempotency_key_names_one_run(server):
    def submit(content=UNIQUE, **parameters):
        files = {"file": ("a.non", content)}  # each form has another boundary
        return server.http.post(
            "/v1/runs", files=files, params=parameters, headers={"Idempotency-Key": "one"}
        )

    with ThreadPoolExecutor() as threads:
        (run,) = {response.json()["run_id"] for response in threads.map(submit, [UNIQUE] * 4)}
    assert submit().headers["Location"] == f"/v1/runs/{run}"
    assert run in error_of(submit(MULTIPLE), 422)
    assert run in error_of(submit(timeout=5), 422)


@pytest.mark.parametrize(
    ("content", "content_type", "cause"),
    [
        (b"", "text/plain", "empty"),
        (b"Dear editor,", "text/plain", "no puzzles"),
        (UNIQUE, "multipart/form-data", "no boundary"),
        (b"--b\r\nno header\r\n\r\n--b--", "", "cannot be read"),
        (b'--b\r\nContent-Disposition: form-data; filename="a"\r\n\r\n' + UNIQUE, "", "cut short"),
        (b'--b\r\nContent-Disposition: form-data; name="timeout"\r\n\r\n5\r\n--b--', "", "go in the query"),
    ],
)
def test_a_run_that_cannot_start_is_refused_and_leaves_nothing(server, content, content_type, cause):
    before = {*server.data.glob("*"), *server.data.glob(".nonobatch.scratch/*")}
    headers = {"Content-Type": content_type or "multipart/form-data; boundary=b"}
    assert cause in error_of(server.http.post("/v1/runs", content=content, headers=headers), 422)
    assert {*server.data.glob("*"), *server.data.glob(".nonobatch.scratch/*")} == before
