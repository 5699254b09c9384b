"""`repair -o DIR/`, and the fixes of `verify --require` that it applies."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

import nonobatch
from nonobatch import InputError, Puzzle
from tests.editorial import brute

MARKUP = '</script><img src=x onerror="alert(1)">'
RING = brute.parse("3/1 1/3", "3/1 1/3", title="../Ring")
TYPO = brute.parse("1/1", "1/0/0", title="../Ring", author="A model", metadata={"issue": 7})
SWITCH = brute.parse("1/1", "1/1", title=MARKUP)
NEEDS_LOOKAHEAD = brute.parse("2/2 1/1 1", "1/2/1/1/2", title="Hard")
HOPELESS = Puzzle([(9,)] * 8, [(1,)] * 8, title="Hopeless")
STILL_AMBIGUOUS = brute.parse("1/1/0/9", "1/1/0", title="Both")


@pytest.fixture
def june(tmp_path):
    puzzles = [RING, TYPO, SWITCH, NEEDS_LOOKAHEAD, STILL_AMBIGUOUS, HOPELESS]
    nonobatch.write(puzzles, tmp_path / "june/a.jsonl")
    (tmp_path / "june/b.non").write_text("width 2\nheight x\n")
    return tmp_path / "june"


def puzzles_in(folder):
    return [entry.puzzle for entry in nonobatch.read(folder)]


@pytest.mark.parametrize("require", [None, "line"])
def test_the_fixes_that_verify_showed_are_applied_and_the_folder_then_passes(june, tmp_path, require):
    checked = nonobatch.verify(june, tmp_path / "checked", require=require, jobs=1)
    shown = {flaw.position: flaw for flaw in checked.flaws if flaw.repairable}
    assert set(shown) == ({1, 2, 3, 4} if require else {1, 2, 4})
    for source in (june, tmp_path / "checked"):
        done = nonobatch.repair_all(source, tmp_path / f"{source.name}-fixed", require=require, jobs=2)
        mended = {change.position: change for change in done.changes if change.outcome == "mended"}
        assert mended.keys() == shown.keys() and done.written == 6
        for position, change in mended.items():
            assert change.message == shown[position].fix
            others = tuple(other.instead_of(change.repair) for other in change.repair.alternatives)
            assert others == shown[position].alternatives
        assert [(each.position, each.outcome) for each in done.failures] == [
            (5, "beyond_repair"),
            (6, "invalid"),
        ]
        written = puzzles_in(done.folder)
        assert (written[0], written[5]) == (RING, HOPELESS)
        assert (written[1].title, written[1].author, written[1].metadata) == (
            TYPO.title,
            "A model",
            TYPO.metadata | {"adapted": True},
        )
        after = nonobatch.verify(done.folder, require=require, strict=True, jobs=1)
        assert [flaw.name for flaw in after.flaws] == ["Hopeless"] and after.unrecognized == 0
    log = done.log.read_text()
    assert MARKUP not in log and "&lt;/script&gt;" in log and "b.non" in log and "equally small" in log
    assert log.count("<figcaption>Before") == log.count("<figcaption>After") == len(shown)


def test_the_folder_records_what_verify_required_and_failed(june, tmp_path):
    folder = tmp_path / "checked"
    for resumed, require in [(0, "line"), (7, "line"), (7, "lookahead"), (7, None)]:
        result = nonobatch.verify(june, folder, require=require, jobs=1)
        assert (
            result.resumed == resumed and json.loads((folder / "run.json").read_text())["require"] == require
        )
        rows = nonobatch.query(folder, "flawed").to_pylist()
        assert [(row["position"], row["fix"]) for row in rows] == [(f.position, f.fix) for f in result.flaws]
        if require == "line":
            hard = result.flaws[2]
            assert rows[2]["message"] == hard.message == "needs lookahead (--require line)"
            assert hard.stalled == list(nonobatch.find_stall(NEEDS_LOOKAHEAD).cells)
    nonobatch.verify(june, folder, require="line", jobs=1)
    for name, require in [("o'ther [1]", "line"), ("plain", None), ("simple", "simple")]:
        other = nonobatch.verify(
            june if name == "plain" else [RING, SWITCH], tmp_path / name, require=require, jobs=1
        )
        both = nonobatch.query([folder, other.folder], "flawed").to_pylist()
        assert [row["fix"] for row in both if row["run"] == str(other.folder)] == [f.fix for f in other.flaws]
        assert len(both) == 6 + len(other.flaws)
    nonobatch.run(june, folder, overwrite=True, jobs=1)
    assert len(nonobatch.query(folder, "flawed")) == 5 and not (folder / "fixes.jsonl").exists()


def test_fixes_stop_at_the_deadline_and_a_repeat_finds_the_rest(june, tmp_path):
    folder = tmp_path / "checked"
    nonobatch.verify(june, folder, jobs=1)
    late = nonobatch.verify(june, folder, require="line", deadline=timedelta(microseconds=1), jobs=1)
    assert late.flaws[2].fix is None and "deadline" in late.flaws[2].warnings[-1]
    assert len(nonobatch.query(folder, "flawed")) == len(late.flaws)
    kept = {"position": 1, "fix": "kept", "fix_json": None, "stalled": None, "message": None}
    (folder / "fixes.jsonl").write_text(json.dumps(kept) + '\n{"position": 3, "fi')  # as a kill may leave it
    fixes = [flaw.fix for flaw in nonobatch.verify(june, folder, require="line", jobs=1).flaws]
    assert fixes[0] == "kept" and fixes[2].startswith("give")
    assert nonobatch.query(folder, "flawed")["fix"].to_pylist() == fixes


def test_a_users_own_file_with_the_name_of_the_fixes_is_left_alone(tmp_path):
    own, content = tmp_path / "fixes.jsonl", nonobatch.write([RING], format="jsonl")
    own.write_bytes(content)
    with pytest.raises(nonobatch.ResultsError, match="was not written by nonobatch"):
        nonobatch.verify(own, tmp_path, require="line", jobs=1)
    assert own.read_bytes() == content
    for overwrite in (False, True):  # put there after a grade was required
        own.unlink()
        nonobatch.verify([RING], tmp_path, require="line", jobs=1)
        own.write_bytes(content)
        assert nonobatch.verify([RING], tmp_path, overwrite=overwrite, jobs=1)
        assert own.read_bytes() == content


def test_a_results_folder_is_mended_to_the_grade_that_verify_required(june, tmp_path):
    nonobatch.verify(june, tmp_path / "checked", require="line", jobs=1)
    for require, mended in [(None, [1, 2, 3, 4]), ("lookahead", [1, 2, 4])]:
        done = nonobatch.repair_all(tmp_path / "checked", tmp_path / str(require), require=require, jobs=1)
        assert [change.position for change in done.changes if change.outcome == "mended"] == mended


def test_overwriting_removes_only_what_the_last_repair_wrote(june):
    out = june / "fixed"
    nonobatch.repair_all(june, out, jobs=1)
    (out / "000009-mine.non").write_text("mine")
    with pytest.raises(InputError, match="not empty"):
        nonobatch.repair_all(june, out)
    done = nonobatch.repair_all(june, out, pixels=True, overwrite=True, jobs=1)
    assert done.written == 6 and (out / "000009-mine.non").read_text() == "mine"
    assert len(list(out.glob("[!.]*"))) == 8
    with pytest.raises(InputError, match="both input and output"):
        nonobatch.repair_all(out, out, overwrite=True)


def test_a_thread_may_call_it(tmp_path):
    with ThreadPoolExecutor(1) as threads:
        done = threads.submit(nonobatch.repair_all, [SWITCH, RING], tmp_path / "out", jobs=1).result()
    assert [change.outcome for change in done.changes] == ["mended"] and nonobatch.verify(done.folder, jobs=1)


def test_the_commands_show_the_stall_the_fix_and_its_equals(command, june, tmp_path):
    checked = command("verify", june, "--require", "line", "-j", 1)
    assert "the reasoning stalls with" in checked.stdout and "or, equally small: " in checked.stdout
    done = command("repair", june, "--require", "line", "-o", f"{tmp_path}/out/", "-j", 1)
    fixes = [
        line for line in done.stdout.splitlines() if line.startswith(("    fix", "    or,", "    at least"))
    ]
    assert len(fixes) > 4 and set(fixes) <= set(checked.stdout.splitlines())
    assert (
        done.returncode == 1
        and "beyond repair: more than 5 lines must be rewritten; raise --max-edits" in done.stdout
    )
    one = command("repair", june / "a.jsonl", "--puzzle", 4, "--require", "line", "--pixels")
    assert "stalls with" in one.stdout and "graded line or easier" in one.stdout
