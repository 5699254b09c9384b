"""No command destroys what it did not write, or what was changed since."""

import os
import random
import shlex
import shutil
from pathlib import Path

import pytest
from PIL import Image, ImageDraw

import nonobatch
from nonobatch import InputError, Puzzle

CAT = '# drawn by Ann\ntitle "Cat"\nwidth 2\nheight 2\nrows\n2\n1\ncolumns\n2\n1\n'
TWINS = '# needs work\ntitle "Twins"\nby "Bo"\nwidth 2\nheight 2\nrows\n1\n1\ncolumns\n1\n1\n'
PACK = "====\n".join([CAT, TWINS, CAT.replace("rows\n2", "rows\ntwo")])

# Each command, and the extension of the one file that it can write.
COMMANDS = {
    "convert top/in": "nonpack",
    "convert top/in/pack.nonpack --puzzle 2": "nonpack",
    "convert checked": "nonpack",
    "convert checked --to csv": "csv",
    "generate --size 3": None,
    "generate --size 3 --jobs 1 --against top/in": "nonpack",
    "generate --size 3 --jobs 1 --against checked": "nonpack",
    "prove top/in --jobs 1": None,
    "prove checked --jobs 1": None,
    "repair top/in --jobs 1": None,
    "repair checked --jobs 1": None,
    "repair top/in/twins.non": "non",
    "render top/in": "pdf",
    "create top/in/art/cat.png --size 5": "non",
    "scan top/in/art/cat.png --size 5x5": "non",
    "book top/in --jobs 1": "pdf",
    "report checked": None,
    "report checked --by-author": None,
    "run top/in --jobs 1": None,
    "verify top/in --jobs 1": None,
}
# Names that the commands choose for themselves.
BAIT = ["000001-cat.non", "000001-cat.svg", "000001-1.non", "cat.non", "cat.preview.png", "changes.html"]
BAIT += ["no-author.html", "report.html", "fixes.jsonl", "new.overlay.png", "new.preview.png"]
BAIT += ["check.py", "000001-cat.json", "000001-random-0-1.non"]


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    (folder := (desk := tmp_path_factory.mktemp("desk")) / "top/in/art").mkdir(parents=True)
    for name, text in {"cat.non": CAT, "twins.non": TWINS, "pack.nonpack": PACK}.items():
        (desk / "top/in" / name).write_text(text)
    (desk / "top/in/table.csv").write_text("title,row_clues,column_clues\nDot,1,1\n")
    (desk / "top/in/sent.pdf").write_bytes(b"%PDF-1.4 by an author")
    pen = ImageDraw.Draw(image := Image.new("L", (240, 240), 255))
    for row in range(5):
        for column in range(5):
            x, y = 20 + 40 * column, 20 + 40 * row
            pen.rectangle((x, y, x + 40, y + 40), fill=255 * (column > row), outline=0, width=2)
    image.save(folder / "cat.png")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(desk)
        nonobatch.verify("top/in", "checked", jobs=1)
    return desk


@pytest.fixture
def desk(prepared, tmp_path, monkeypatch):
    shutil.copytree(prepared, tmp_path, dirs_exist_ok=True)
    manifest = tmp_path / "checked/run.json"
    manifest.write_text(manifest.read_text().replace(str(prepared), str(tmp_path)))
    monkeypatch.chdir(tmp_path)


def contents(folder="top"):
    return {file: file.read_bytes() for file in sorted(Path(folder).rglob("*")) if file.is_file()}


@pytest.mark.parametrize("line", COMMANDS)
def test_no_byte_that_the_user_wrote_is_lost_wherever_the_output_is(desk, command, line):
    chance, extension, mine, wrote = random.Random(line), COMMANDS[line], contents(), False
    outputs = [] if line.startswith(("scan", "book")) else ["top/in/out/", "top/in/", "top/", "top/in/art/"]
    if extension:
        outputs += [f"top/in/new.{extension}"] * ("top/in " in f"{line} ")
        read = next(word for word in line.replace("checked", "top/in").split() if word.startswith("top/"))
        outputs += [str(file) for file in mine if file.is_relative_to(read) and file.suffix[1:] == extension]
        outputs += [f"top/cat.{extension}"] * line.startswith(("scan", "create"))
        outputs += ["checked/table.csv"] * (extension == "csv")
    outputs += ["checked/report.html"] * (line == "report checked")

    def run(output, *flags):
        command(*shlex.split(line), "-o", output, *flags)
        now = contents(".")
        assert [file for file in mine if now.get(file) != mine[file]] == [], output
        return [file for file in now if file not in mine and file not in before and file.name[0] != "."]

    before = contents("checked")
    for output in outputs:
        if written := run(output, "--overwrite"):
            wrote = True
        if written and not line.startswith(("run", "verify")):  # nobody edits Parquet by hand
            mine[edited] = (edited := chance.choice(written)).read_bytes() + b"\n# by hand\n"
            edited.write_bytes(mine[edited])
        for name in chance.sample(BAIT, 4) if os.path.isdir(output) else ():
            if not (bait := Path(output, name)).exists():
                bait.write_bytes(mine.setdefault(bait, f"my own {name}".encode()))
        run(output, *chance.choice([["--overwrite"], ["--overwrite"], []]))
    assert wrote


def test_an_edited_file_stays_in_a_repaired_folder(desk, command):
    command("repair", "top/in/cat.non", "top/in/twins.non", "-o", "fixed/", "--jobs", 1)
    cat, checking = Path("fixed/000001-cat.non"), ("verify", "fixed", "-o", "chk", "--overwrite", "--jobs", 1)
    for edited, said in [("wdith", "corrected by hand"), ("# checked\nwidth", "has been changed since")]:
        cat.write_text(
            text := CAT.replace("width", edited).replace("rows", "rwos" if edited == "wdith" else "rows")
        )
        command(*checking)
        assert said in command("repair", "chk", "-o", "fixed/", "--overwrite", "--jobs", 1).stderr
        assert cat.read_text() == text


def test_an_input_is_known_under_any_name(desk, cli):
    pack = Path("top/in/pack.nonpack")
    os.link(pack, "hard.nonpack")
    os.symlink(pack, "soft.nonpack")
    for name in ("hard.nonpack", "soft.nonpack", "top/../top/in/pack.nonpack"):
        with pytest.raises(InputError, match="is also an input"):
            nonobatch.write((each for each in nonobatch.read(name) if each.puzzle), pack, overwrite=True)
    with pack.open() as stream:
        assert "is also an input" in cli("convert", "-", "-o", pack, "--overwrite", stdin=stream).stderr
    assert pack.read_text() == PACK


@pytest.mark.parametrize("output", ["e/out/", "e/all.nonpack"])
def test_a_repeated_conversion_does_not_read_its_own_output(desk, command, output):
    nonobatch.write([Puzzle.from_grid(["#"]), Puzzle.from_grid(["##"])], "e/")
    for _ in range(2):
        assert command("convert", "e", "-o", output, "--overwrite").stderr == f"Wrote 2 puzzles to {output}\n"


def test_a_file_that_is_edited_while_the_command_works_stays(desk):
    def puzzles():
        yield Puzzle.from_grid(["##"], title="a")
        Path("out/000001-a.non").write_text("by hand")

    nonobatch.write(Puzzle.from_grid(["#"], title="a"), "out/")
    with pytest.raises(InputError, match="has been changed since"):
        nonobatch.write(puzzles(), "out/", overwrite=True)
    assert Path("out/000001-a.non").read_text() == "by hand"


def test_a_hint_changes_only_cells_and_never_the_puzzle(desk, command):
    Path("state.txt").write_bytes(b"? ?\r\n\r\n? ?\r\n")
    command("hint", "top/in/cat.non", "--state", "state.txt", "--apply")
    assert Path("state.txt").read_bytes() == b"# #\r\n\r\n? ?\r\n"
