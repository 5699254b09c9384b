"""Paths, folders, archives and standard input."""

import bz2
import gzip
import io
import lzma
import os
import subprocess
import sys
import tarfile
import zipfile
import zlib
from types import SimpleNamespace

import pytest
from PIL import Image

from nonobatch.errors import InputError, PuzzleError
from nonobatch.formats import read_entries, read_one
from nonobatch.formats.reading import Reading
from tests.conftest import ROOT

from .examples import HOOK, JSON, NIN, NON, SAMPLES

Image.linear_gradient("L").save(COVER := io.BytesIO(), "PNG")
CLUTTER = {
    "README.md": NON,
    "LICENSE": "Terms\n",
    ".DS_Store": b"\0\0\0\1Bud1",
    "__MACOSX/._a.non": b"\0\5\x16\7",
    "notes.txt": "Ask about rows\nand columns\n",
    "package.json": '{"name": "x"}',
    "prices.csv": "item,price,from,to\npen,2,1/2/2024,3/4/2024\n",
    "logo.svg": "<svg></svg>",
    "report.html": "<!DOCTYPE html><html></html>",
    "style.css": "a {\nwidth: 4;\nheight: 3;\n}\n",
    "photo.jpg": (ROOT / "tests" / "cases" / "odd-exif.jpg").read_bytes(),
    "cover.png": COVER.getvalue(),
    "answers.txt": "$1\n1\t0\t1\n0\t0\t0\n1\t1\t1\n",
    "results.csv": "puzzle_id,verdict,row_clues,column_clues,cpu_seconds\nx,unique,1,1,0.1\n",
    "empty": "",
}
PUZZLES = {
    "a.non": NON,
    "b/1.txt": NIN,
    "b/2.txt": NIN[:-4],
    "b.non": "",
    "c.json": JSON[:-9],
    "license.non": NON,
}


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def fill(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


@pytest.mark.parametrize("kind", ["folder", "zip"])
def test_clutter_is_skipped_and_counted_but_broken_puzzles_are_not(tmp_path, kind):
    files = dict(reversed((CLUTTER | PUZZLES).items()))
    top = fill(tmp_path, files) if kind == "folder" else fill(tmp_path, {"x": zipped(files)}) / "x"
    skipped = []
    read = list(read_entries([top], on_skip=skipped.append))
    assert [entry.source for entry in read] == [f"{top}/{name}" for name in PUZZLES]
    assert [entry.puzzle is not None for entry in read] == [True, True, False, False, False, True]
    assert len(skipped) == len(CLUTTER)


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.xml", ""), ("a.png", "lost"), ("a.zip", b"\0" * 99), ("a", "{rows: [[1]], cols: [[1]]}")],
)
def test_what_may_be_a_damaged_puzzle_is_not_skipped(tmp_path, name, content):
    (entry,) = read_entries([fill(tmp_path, {name: content})])
    assert entry.puzzle is None


def test_loops_pipes_and_results_folders_are_passed_by(tmp_path):
    fill(
        tmp_path,
        {
            "a.non": NON,
            "out/run.json": '{"format_version": 1, "versions": {"nonobatch": "1"}}',
            "out/b.non": NON,
        },
    )
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "gone.non").symlink_to(tmp_path / "nowhere")
    os.mkfifo(tmp_path / "pipe.non")
    skipped = []
    good, gone = read_entries([tmp_path], on_skip=skipped.append)
    assert good.puzzle.id == HOOK.id
    assert gone.message.endswith("gone.non: no such file or directory")
    assert sorted(map(os.path.basename, skipped)) == ["loop", "out", "pipe.non"]


def test_a_name_that_is_not_utf8_is_made_storable(tmp_path):
    fill(tmp_path, {os.fsdecode(b"caf\xe9.non"): "x"})
    (entry,) = read_entries([tmp_path])
    assert (entry.source + entry.name + entry.message).encode().count(b"caf\\udce9") == 3


def test_a_missing_path_is_refused_before_anything_is_read(tmp_path):
    with pytest.raises(InputError, match=r"gone\.non: no such file"):
        read_entries([SAMPLES, tmp_path / "gone.non"])


def test_an_unknown_format_lists_the_known_ones():
    with pytest.raises(InputError, match="choose from non, "):
        read_entries([SAMPLES], Reading("doc"))


def test_an_input_with_no_puzzles_is_an_error(tmp_path):
    fill(tmp_path, CLUTTER)
    with pytest.raises(InputError, match=f"no puzzles found in .* \\({len(CLUTTER)} other files skipped"):
        list(read_entries([tmp_path]))
    with pytest.raises(InputError, match="nonobatch scan"):
        list(read_entries([tmp_path / "photo.jpg"]))


def test_a_file_given_by_name_is_never_skipped(tmp_path):
    fill(tmp_path, CLUTTER | PUZZLES)
    read = list(read_entries([tmp_path / name for name in ("notes.txt", "empty", "a.non", "logo.svg")]))
    assert [(entry.name, entry.puzzle is None) for entry in read] == [
        ("notes", True),
        ("empty", True),
        ("a", False),
        ("logo", True),
    ]


def test_the_format_option_overrides_the_content(puzzle):
    assert puzzle("1 2\n2\n1\n1\n", format="riscos").width == 2


def tarred(content):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as archive:
        member = tarfile.TarInfo("../hook.non")
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return data.getvalue()


@pytest.mark.parametrize(
    "pack", [gzip.compress, zlib.compress, tarred, lambda data: zipped({"x.zip": zipped({"x": data})})]
)
def test_compressed_packs_are_unwrapped(entries, pack):
    read = entries(pack("====\n".join([NON] * 2000).encode()))
    assert [entry.puzzle.id for entry in read] == [HOOK.id] * 2000


def test_a_truncated_gzip_gives_what_it_holds_and_then_says_so(entries):
    data = gzip.compress("====\n".join(f"title {number}\n{NON}" for number in range(9000)).encode())
    *whole, last = entries(data[: len(data) // 2])
    assert len(whole) > 3000
    assert {entry.puzzle.id for entry in whole} == {HOOK.id}
    assert "the gzip data cannot be read" in last.message


def test_a_damaged_zip_member_costs_only_its_own_entry(entries):
    data = bytearray(zipped({"a.non": NON, "b.non": NON}))
    data[40] ^= 0xFF
    assert [entry.puzzle is None for entry in entries(bytes(data))] == [True, False]


@pytest.mark.parametrize(
    "name", ["three.nonpack", "three.nonpack.gz", "three.zip", "three.xlsx", "three.parquet"]
)
def test_standard_input_takes_any_format(command, monkeypatch, name):
    pipe = SimpleNamespace(read=io.BytesIO((SAMPLES / name).read_bytes()).read)  # it cannot seek
    monkeypatch.setattr("sys.stdin", SimpleNamespace(buffer=pipe))
    result = command("convert", "-", "--to", "jsonl")
    assert (result.returncode, len(result.stdout.splitlines())) == (0, 3)


def test_one_puzzle_is_picked_by_number(tmp_path):
    assert read_one(SAMPLES / "three.xml", Reading(number=2)).name == "Tulip"
    with pytest.raises(InputError, match="--puzzle N"):
        read_one(SAMPLES / "three.xml")
    with pytest.raises(InputError, match="holds 3 puzzles, so there is no puzzle 4"):
        read_one(SAMPLES / "three.xml", Reading(number=4))
    with pytest.raises(PuzzleError, match="the file is empty"):
        read_one(fill(tmp_path, PUZZLES) / "b.non")


def test_reading_text_imports_nothing_heavy():
    code = "import sys, nonobatch.formats as f; f.read_one(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code, SAMPLES / "tulip.xml"], text=True).split()
    assert "nonobatch.formats.webpbn" in modules
    assert not {"numpy", "pyarrow", "PIL", "openpyxl"} & set(modules)


@pytest.mark.parametrize("kind", ["folder", "zip"])
def test_a_puzzle_is_not_skipped_for_a_name_like_a_licence(tmp_path, kind):
    files = dict.fromkeys(["authors/a.non", "licence-plate.txt", "license/b.non", "notice.txt"], NON)
    top = fill(tmp_path, files) if kind == "folder" else fill(tmp_path, {"x": zipped(files)}) / "x"
    assert [entry.source for entry in read_entries([top])] == [f"{top}/{name}" for name in files]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "Title,Rows,Colums\nHook,2 1|0|3,1|1 1|1|1 1\n", "no header"),
        ("a.csv", "Hook,2 1|0|3,1|1 1|1|1 1\n", "no header"),
        ("a.csv", "Hook,2 1|0|3,1|1 1|1|1 1\nTitle,Rows,Columns\n", "above the header"),
        ("a.json", '{"rwos": [[1]], "columns": [[1]]}', '"rows"'),
        ("a.json", '{"columns": [[1], [', "malformed"),
        ("a.xz", lzma.compress(NON.encode()), "unpack it"),
        ("a.bz2", bz2.compress(NON.encode()), "unpack it"),
    ],
)
def test_what_may_hold_puzzles_gets_a_row(tmp_path, name, content, cause):
    (entry,) = read_entries([fill(tmp_path, {name: content})])
    assert entry.puzzle is None
    assert cause in entry.message


def test_sizes_in_a_table_are_not_taken_for_clues(tmp_path):
    contents = "Title,Rows,Columns\nCat,20,15\n"
    fill(tmp_path, {"contents.csv": contents, "mixed.csv": contents + "Hook,2 1|0|3,1|1 1|1|1 1\nDot,1,1\n"})
    skipped = []
    cat, hook, dot = read_entries([tmp_path], on_skip=skipped.append)
    assert skipped == [str(tmp_path / "contents.csv")]
    assert "as sizes" in cat.message
    assert (hook.puzzle.id, dot.puzzle.rows) == (HOOK.id, ((1,),))


def test_a_member_can_be_named_by_its_source(tmp_path):
    fill(tmp_path, {"x.zip": zipped({"b/a.non": NON, "b/a.non2": "#.\n.#\n"}), "plain.non": NON})
    assert read_one(tmp_path / "x.zip/b/a.non").puzzle.id == HOOK.id
    assert len(list(read_entries([tmp_path / "x.zip/b"]))) == 2
    with pytest.raises(InputError, match="no puzzle of this name"):
        read_one(tmp_path / "x.zip/a.non")
    with pytest.raises(InputError, match="not a directory"):
        read_one(tmp_path / "plain.non/a.non")


def test_a_pack_lists_the_puzzles_to_choose_from():
    with pytest.raises(InputError, match=r"--puzzle N \(1 '.+', 2 '.+', 3 '.+'\)"):
        read_one(SAMPLES / "three.nonpack")


def test_an_entry_can_be_had_without_loading_a_reader():
    code = "import sys, nonobatch.formats.entry; print([m for m in sys.modules if '.formats.' in m])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "['nonobatch.formats.entry']\n"
