"""Paging through a run's puzzles, changing them, and downloading them as they now stand."""

import io
import json
import random
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pypdfium2
import pytest

import nonobatch
from nonobatch import Puzzle
from nonobatch.collection.view import kept_collection
from nonobatch.formats.json_form import to_json
from nonobatch.results.manifest import FIXES
from tests.server.support import ENDLESS, ENDLESSLY, MULTIPLE, UNIQUE, UNSOLVABLE, error_of

BROKEN = b"width 2\nheight 2\nrows\n1\n"
FILES = {
    "b.non": UNIQUE,
    "two.non": MULTIPLE,
    "None.non": UNSOLVABLE,
    "cut.non": BROKEN,
    "notes.bin": b"\0\1",
}


def submit(server, files=FILES, **parameters):
    form = [("file", item) for item in files.items()]
    response = server.http.post("/v1/runs", files=form, params=parameters or {"analyze": True})
    server.wait(run := response.raise_for_status().json()["run_id"])
    return f"/v1/runs/{run}"


def page(server, run, **parameters):
    return server.http.get(f"{run}/puzzles", params=parameters).raise_for_status().json()


def names(server, run, **parameters):
    return [puzzle["name"] for puzzle in page(server, run, **parameters)["puzzles"]]


def accept_all(server, run):
    start, accepted = 0, 0
    while start is not None:
        answer = server.http.post(f"{run}/fixes", params={"start": start}).raise_for_status().json()
        start, accepted = answer["next"], accepted + answer["accepted"]
    return accepted


def test_a_page_is_sorted_filtered_and_counted_over_every_row(server):
    run = submit(server)
    assert names(server, run) == ["two", "None", "cut", "Corner"]
    assert names(server, run, sort="name") == ["Corner", "cut", "None", "two"]
    assert names(server, run, sort="position", descending=True, offset=1, limit=2) == ["None", "two"]
    assert names(server, run, sort="size", descending=True)[-1] == "cut"
    assert names(server, run, sort="grade")[0] == "Corner"
    assert names(server, run, ever_flawed=False) == names(server, run, grade="simple") == ["Corner"]
    assert names(server, run, verdict="unsolvable") == names(server, run, name="nONE") == ["None"]
    assert names(server, run, name="%") == names(server, run, name=".*") == names(server, run, offset=9) == []
    found = page(server, run, ever_flawed=True, limit=1)
    totals = found["totals"]
    assert (found["matching"], totals["puzzles"], totals["flawed"], totals["fixable"]) == (3, 4, 3, 2)
    assert (totals["unchecked"], totals["unrecognized"]) == (1, 1)
    assert found["puzzles"][0]["open_cells"] == ["??", "??"]
    assert "sort" in error_of(server.http.get(f"{run}/puzzles?sort=name;--"), 422)


@pytest.mark.parametrize("require", [None, "simple", "line"])
def test_the_flaws_are_those_of_verify_and_each_accepted_fix_is_the_one_shown(server, require, tmp_path):
    puzzles = random_puzzles()
    puzzles += [Puzzle(((1,), *each.rows[1:]), each.columns) for each in puzzles[:8]]
    puzzles += [Puzzle.from_grid(["a.b.", ".a.b"], palette=("#ff0000", "#0000ff"))]
    settings = {"require": require} if require else {"analyze": True}
    run = submit(server, {"all.jsonl": nonobatch.write(puzzles, format="jsonl")}, **settings)
    verified = server.http.get(f"{run}/verification").json()["flaws"]
    shown = page(server, run, ever_flawed=True, limit=200)["puzzles"]
    assert [(each["position"], each["fix"]["message"]) for each in shown] == [
        (each["position"], each["fix"]) for each in verified
    ]
    assert {each["fix"]["kind"] for each in shown} == {"givens", "lines"}
    assert accept_all(server, run) == len(shown)
    for before in shown:
        after, fix = server.http.get(f"{run}/puzzles/{before['position']}").json(), before["fix"]
        expected = {axis: list(before["puzzle"][f"{axis}s"]) for axis in ("row", "column")}
        for line in fix["lines"]:
            expected[line["axis"]][line["number"] - 1] = line["new_clue"]
        assert [after["puzzle"]["rows"], after["puzzle"]["columns"]] == list(expected.values())
        givens = enumerate(after["puzzle"].get("givens", []), 1)
        assert fix["cells"] == [
            {"row": r, "column": c, "values": value}
            for r, line in givens
            for c, value in enumerate(line, 1)
            if value != "?"
        ]
        assert not after["flawed"]
    assert page(server, run)["totals"]["flawed"] == 0
    (mended := tmp_path / "mended.zip").write_bytes(server.http.get(f"{run}/mended").content)
    again = nonobatch.verify(mended, require=require, strict=True, jobs=1)
    assert (again.passed, again.counts) == (True, {"unique": len(puzzles)})
    assert server.http.get(run).json()["passed"] is True


def test_fixes_are_listed_as_their_log_grows_or_is_replaced(tmp_path):
    nonobatch.verify(random_puzzles(), tmp_path, require="line", jobs=1)
    log = (tmp_path / FIXES).read_bytes()
    lines = log.splitlines(keepends=True)
    cut_in_mid_line = [log[:size] for size in (0, 50, len(log) // 2, len(log), 50)]
    for content in [*cut_in_mid_line, lines[0], lines[-1], b"".join(reversed(lines))]:
        (tmp_path / FIXES).unlink()
        (tmp_path / FIXES).write_bytes(content)
        whole = [json.loads(line) for line in content.splitlines(keepends=True) if line.endswith(b"\n")]
        listed = {row["position"]: row["fix"] for row in kept_collection(tmp_path).rows() if row["has_fix"]}
        assert listed == {line["position"]: line["fix"] for line in whole}
    assert len(listed) > 5


def random_puzzles():
    pick = random.Random(1)
    return [Puzzle.from_grid(["".join(pick.choices("#.", k=7)) for _ in range(7)]) for _ in range(30)]


def test_changes_outlast_a_kill_and_are_undone_one_at_a_time(server):
    run = submit(server)
    place, edited = f"{run}/puzzles/0", to_json(Puzzle(((1,), (1,)), ((1,), (1,))))
    first = server.http.put(f"{place}?version=0", json=edited).raise_for_status().json()
    assert (first["flawed"], first["row"]["verdict"], first["puzzle"]["title"]) == (
        True,
        "multiple",
        "Corner",
    )
    assert "changed since" in error_of(server.http.post(f"{place}/accept?version=0"), 409)
    assert "changed since" in error_of(server.http.put(f"{place}?version=0", content=UNIQUE), 409)
    assert "version is required" in error_of(server.http.put(place, content=UNIQUE), 422)
    second = server.http.post(f"{place}/accept", params={"version": first["version"]}).json()
    assert (second["flawed"], second["change_message"]) == (False, first["fix"]["message"])
    assert "no fix" in error_of(server.http.post(f"{run}/puzzles/3/accept?version=0"), 409)
    assert server.http.get(f"{run}/puzzles/3").json()["puzzle"] is None
    assert server.http.put(f"{run}/puzzles/3?version=0", content=UNIQUE).json()["verdict"] == "unique"
    assert error_of(server.http.put(f"{run}/puzzles/1?version=0", content=BROKEN), 422)
    assert "no row at position 9" in error_of(server.http.put(f"{run}/puzzles/9?version=0", json=edited), 404)

    server.crash()
    server.start()
    assert server.http.get(place).json() == second
    assert names(server, run, changed=True) == ["Corner", "Corner"]
    assert "changed since" in error_of(server.http.post(f"{place}/undo?version={first['version']}"), 409)
    assert server.http.post(f"{place}/undo?version={second['version']}").json() == first
    assert accept_all(server, run) == 3
    assert server.http.delete(f"{run}/fixes").json() == {"undone": 3}
    assert server.http.post(f"{place}/undo?version={first['version']}").json()["verdict"] == "unique"
    assert "no change" in error_of(server.http.post(f"{place}/undo?version=0"), 409)


def test_of_edits_made_at_once_one_is_kept_and_every_process_lists_it(server):
    run = submit(server, {"two.non": MULTIPLE})

    def edit(number):
        puzzle = to_json(Puzzle.from_grid(["#"], title=f"Edit {number}"))
        return server.http.put(f"{run}/puzzles/0?version=0", json=puzzle).status_code

    def listings():
        pages = threads.map(lambda _: page(server, run), range(8))
        return {(each["revision"], each["passed"], each["puzzles"][0]["name"]) for each in pages}

    with ThreadPoolExecutor() as threads:
        assert listings() == {(0, False, "two")}
        statuses = list(threads.map(edit, range(4)))
        assert sorted(statuses) == [200, 409, 409, 409]
        assert listings() == {(1, True, f"Edit {statuses.index(200)}")}
        server.http.post(f"{run}/puzzles/0/undo?version=1").raise_for_status()
        assert listings() == {(2, False, "two")}


def test_the_downloads_hold_what_was_accepted_and_name_what_still_fails(server):
    run = submit(server)
    assert json.loads(server.http.get(f"{run}/book").headers["Nonobatch-Book"])["puzzles"] == 1
    server.http.post(f"{run}/puzzles/1/accept?version=0").raise_for_status()
    archive = zipfile.ZipFile(io.BytesIO(server.http.get(f"{run}/mended").content))
    puzzles = [name for name in archive.namelist() if name[0].isdigit()]
    assert [name.rpartition(".")[2] for name in puzzles] == ["non", "json", "non"]
    notes = archive.read("README.txt").decode()
    assert "Still flawed: 2 puzzles" in notes and "2. two (two.non): give" in notes
    assert "1 other file was not checked" in notes
    log = archive.read("changes.html").decode()
    assert "Mended: 1." in log and "<p>give row" in log and "edited" not in log
    book = server.http.get(
        f"{run}/book", params={"title": "June", "copyright": "By me", "links": True, "cell_size": 8}
    )
    assert pypdfium2.PdfDocument(book.content)[1].get_textpage().get_text_range() == "By me"
    assert b"/Annots" in book.content
    assert server.http.get(f"{run}/book", params={"cell_size": 2}).is_client_error
    assert json.loads(book.headers["Nonobatch-Book"])["left_out"] == 2
    server.http.put(f"{run}/puzzles/2?version=0", content=UNIQUE).raise_for_status()
    log = zipfile.ZipFile(io.BytesIO(server.http.get(f"{run}/mended").content)).read("changes.html").decode()
    assert "Mended: 1. Replaced: 1." in log and "<p>edited" in log


def test_nothing_passes_that_verify_would_fail(server):
    files = {"two.non": MULTIPLE, "notes.bin": b"\0\1"}
    lenient, strict = submit(server, files), submit(server, files, strict=True)
    assert page(server, lenient)["passed"] is False
    assert accept_all(server, lenient) == accept_all(server, strict) == 1
    assert (page(server, lenient)["passed"], page(server, strict)["passed"]) == (True, False)
    server.http.put(f"{lenient}/puzzles/0?version=1", content=UNSOLVABLE).raise_for_status()
    assert page(server, lenient)["passed"] is False
    assert page(server, submit(server, {"a.non": UNIQUE}, analyze=False))["passed"] is None
    for part in (server.data / lenient.rpartition("/")[2] / "results").glob("*.parquet"):
        part.unlink()
    for route in ("puzzles", "mended", "book"):
        assert "now has 0" in error_of(server.http.get(f"{lenient}/{route}"), 410)


def test_a_run_that_goes_on_is_listed_but_not_packed(server):
    run = server.submit(b'{"rows": [[1]], "columns": [[1]]}\n' + ENDLESS, **ENDLESSLY)
    try:
        server.wait(run, lambda status: status["collected"])
        assert page(server, f"/v1/runs/{run}")["matching"] == 1
        for download in ("mended", "book"):
            assert "not ended" in error_of(server.http.get(f"/v1/runs/{run}/{download}"), 409)
    finally:
        server.http.delete(f"/v1/runs/{run}")


def test_with_no_cluster_its_routes_say_so(server):
    assert server.http.get("/v1/cluster").json()["cluster"] is False
    assert "no cluster" in error_of(server.http.post("/v1/cluster/runs/x/cancel"), 409)
