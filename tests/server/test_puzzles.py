import base64
import io
import json
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest
from PIL import Image, ImageDraw

import nonobatch
from deploy.local_cluster import ROOT, wait_for
from nonobatch.server import limits, schemas
from tests.server.support import (
    ENDLESS,
    ENDLESSLY,
    MULTIPLE,
    UNIQUE,
    UNSOLVABLE,
    error_of,
    is_alive,
)

CAT = ROOT / "datasets/magazine/cat.non"


def post(server, route, content, **parameters):
    return server.http.post(f"/v1/{route}", content=content, params=parameters)


def busy_child(server):
    """The process that has been given an endless puzzle."""

    def seconds(child):
        return child.cpu_times().user

    _, *children = server.children()  # the first is the fork server
    before = {child: seconds(child) for child in children}
    return wait_for(
        lambda: next((child for child in children if seconds(child) > before[child] + 0.2), None), "work"
    )


def test_solve_gives_the_row_that_the_command_prints(server, command):
    printed = command("solve", "cat.non", "--json", "--analyze", cwd=CAT.parent).stdout
    row = post(server, "solve", CAT.read_bytes(), analyze=True, filename="cat.non").json()
    assert row["verdict"] == "unique"
    assert row | {"cpu_seconds": 0} == json.loads(printed) | {"cpu_seconds": 0}
    assert set(row) == set(schemas.Row.model_fields)


@pytest.mark.parametrize("format", ["non", "json", "xml", "nin", "csv"])
def test_solve_reads_any_format_as_a_body_or_a_form(server, format):
    (entry,) = nonobatch.read(CAT)
    content = nonobatch.write(entry.puzzle, format=format)
    in_form = server.http.post("/v1/solve", files={"file": ("a/cat", content)})
    for response in (post(server, "solve", content), in_form):
        assert response.json()["solution"] == list(entry.puzzle.goal)
    assert in_form.json()["source"] == "a/cat"


def test_a_pack_needs_a_number(server):
    pack = UNIQUE + b"====\n" + MULTIPLE
    assert "choose one with number=N" in error_of(post(server, "solve", pack), 422)
    assert post(server, "solve", pack, number=2).json()["verdict"] == "multiple"


@pytest.mark.parametrize(
    ("content", "parameters", "cause"),
    [
        (b"", {}, "the body is empty"),
        (b"Dear editor,", {}, "no puzzles found"),
        (str(CAT).encode(), {}, "no puzzles found"),
        (UNIQUE.replace(b"rows\n2", b"rows\n7"), {"format": "xml"}, "upload"),
        (UNIQUE, {"timeout": 61}, "timeout should be less than or equal to 60"),
        (UNIQUE, {"timeout": "nan"}, "timeout should be"),
        (UNIQUE, {"timout": 5}, "'timout' is not a parameter"),
        (UNIQUE, {"engine": "steam"}, "steam"),
        (UNIQUE, {"format": "doc"}, "'doc' is not an input format"),
    ],
)
def test_a_bad_request_is_told_its_cause(server, content, parameters, cause):
    assert cause in error_of(post(server, "solve", content, **parameters), 422)


def test_an_error_has_a_code_and_names_parameters_but_leaves_a_users_text_alone(server):
    assert post(server, "solve", b"1 3\n3\n1\n1\n1\n", filename="a --big.nin").json() == {
        "error": "a --big.nin, line 1: the clues fit only with the sizes swapped, but the width comes first: "
        "swap them, or use format=riscos; or, if the columns come before the rows, use columns_first",
        "code": "swapped_sizes",
        "options": ["format", "columns_first"],
    }
    missing = server.http.get("/v1/runs/none").json()
    assert (missing["code"], missing["options"]) == ("not_found", [])


def test_running_out_of_time_is_a_verdict_on_the_row(server):
    row = post(server, "solve", ENDLESS, **ENDLESSLY | {"timeout": 0.05}).json()
    assert not row["exhausted"] and row["solution_count"] < ENDLESSLY["max_solutions"]


@pytest.mark.parametrize(("content", "kind"), [(MULTIPLE, "givens"), (UNSOLVABLE, "lines"), (UNIQUE, "none")])
def test_a_repaired_puzzle_is_unique(server, content, kind):
    fix = post(server, "repair", content).json()
    assert schemas.Repair(**fix).model_dump(exclude_unset=True) == fix
    assert fix["kind"] == kind
    assert post(server, "solve", json.dumps(fix["puzzle"])).json()["verdict"] == "unique"


def test_hint_and_explain_agree_with_the_api(server):
    steps = post(server, "explain", CAT.read_bytes()).json()
    assert schemas.Explanation(**steps).model_dump() == steps
    assert (steps["steps"], steps["verdict"]) == (nonobatch.explain(CAT).as_json(), "unique")
    hint = post(server, "hint", UNIQUE, state="??/?#").json()
    assert schemas.Hint(**hint).model_dump() == hint
    assert hint["wrong_cells"] == [{"row": 2, "column": 2}]
    assert post(server, "hint", UNIQUE, axis="column").json()["steps"][0]["axis"] == "column"
    assert str(CAT) not in error_of(post(server, "hint", UNIQUE, state=str(CAT)), 422)


def test_render_draws_pictures_and_booklets(server):
    assert post(server, "render", CAT.read_bytes()).content == nonobatch.render(CAT).data
    picture = post(server, "render", MULTIPLE, to="png", solution=True, clues=False, scale=10)
    assert Image.open(io.BytesIO(picture.content)).format == "PNG"
    assert len(json.loads(picture.headers["Nonobatch-Warnings"])) == 1
    booklet = post(server, "render", UNIQUE + b"====\n" + MULTIPLE, to="pdf")
    assert (booklet.headers["Content-Type"], booklet.content[:4]) == ("application/pdf", b"%PDF")
    assert "add clues=false" in error_of(post(server, "render", UNIQUE, scale=1), 422)


def test_create_makes_a_unique_puzzle_from_an_image(server):
    image = Image.new("L", (80, 80), "white")
    ImageDraw.Draw(image).ellipse((10, 10, 70, 70), "black")
    image.save(saved := io.BytesIO(), "PNG")
    made = post(server, "create", saved.getvalue(), size="12x10", title="Ball").json()
    assert schemas.Creation(**made).model_dump() == made
    assert base64.b64decode(made["preview"]).startswith(b"\x89PNG")
    row = post(server, "solve", json.dumps(made["puzzle"])).json()
    assert (row["verdict"], row["width"], row["height"], row["title"]) == ("unique", 12, 10, "Ball")
    assert "not an image" in error_of(post(server, "create", UNIQUE, size=10), 422)
    assert "size is required" in error_of(post(server, "create", UNIQUE), 422)


def test_clients_that_leave_free_their_processes(server):
    for _ in range(limits.PUZZLE_PROCESSES + 1):
        with pytest.raises(httpx.ReadTimeout):
            server.http.post("/v1/solve", content=ENDLESS, params=ENDLESSLY, timeout=0.2)
    assert server.http.post("/v1/solve", content=UNIQUE, timeout=20).json()["verdict"] == "unique"
    wait_for(lambda: all(child.status() != psutil.STATUS_RUNNING for child in server.children()), "quiet", 20)


def test_a_process_that_dies_or_hangs_costs_only_its_request(small_server):
    server = small_server
    with ThreadPoolExecutor() as threads:
        answer = threads.submit(post, server, "solve", ENDLESS, **ENDLESSLY)
        busy_child(server).kill()
        assert "died" in error_of(answer.result(), 503)
        assert post(server, "solve", UNIQUE).json()["verdict"] == "unique"
        _, *hung = server.children()
        for child in hung:
            child.suspend()
        answer = post(server, "solve", UNIQUE, timeout=0.1)
        assert "stopped by force after 0.7 seconds" in error_of(answer, 504)
        wait_for(lambda: not all(map(is_alive, hung)), "the hung process to be killed")

        children = server.children()
        children[0].kill()  # the fork server
        wait_for(lambda: not any(map(is_alive, children)), "its children to follow")
        assert post(server, "solve", UNIQUE).json()["verdict"] == "unique"


def test_generate_gives_the_puzzles_of_python_and_repeats_none_in_the_body(server):
    options = {"count": 3, "size": "10x8", "grade": "line", "seed": 2}
    first = post(server, "generate", b"", **options).content
    assert first == nonobatch.write(nonobatch.generate(**options, jobs=1), format="jsonl")
    others = post(server, "generate", first, **options).content.splitlines()
    assert len(others) == 3 and not set(others) & set(first.splitlines())
    assert post(server, "generate", b"", grade="line", size="99").status_code == 422


def test_generate_gives_what_it_made_in_time(server):
    answer = post(server, "generate", b"", count=10_000, grade="line", timeout=0.05)
    (warning,) = json.loads(answer.headers["Nonobatch-Warnings"])
    assert warning.startswith(f"made {len(answer.content.splitlines())} of 10,000 puzzles before time")
