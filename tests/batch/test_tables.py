"""Tables against their twins: the tolerant reader, the checker, and the way of a single puzzle."""

import os
import threading
from dataclasses import replace
from random import Random

import pytest

import nonobatch
from nonobatch.batch import encoding, line_tables
from nonobatch.batch.chunks import work_chunk
from nonobatch.batch.execute import work_alone
from nonobatch.batch.intake import number_entries
from nonobatch.batch.units import Chunk, Job, Settings
from nonobatch.editorial.clock import Clock
from nonobatch.editorial.duplicates import shape_key
from nonobatch.editorial.grading import rate
from nonobatch.formats import read_entries
from nonobatch.formats.entry import Entry
from nonobatch.formats.limits import MAX_FIELD
from nonobatch.formats.reading import Reading
from nonobatch.formats.writing import WRITERS
from nonobatch.puzzle import Puzzle
from nonobatch.results.positions import fingerprint_of
from nonobatch.results.reader import read_rows
from nonobatch.results.row_tables import Rows
from nonobatch.solver.logic import deduce
from nonobatch.tables.packed import PackedEntry, pack_grid, packed, unpacked
from nonobatch.tables.reader import PackingReader
from nonobatch.tables.recount import packed_clues_of
from tests.batch.support import MULTIPLE, NEEDS_GUESSING, UNIQUE, UNSOLVABLE, bar, jobs_of

TEXTS = ["", "", "Cat", " two  words ", "猫", "a\\b", "====", "x" * 300]


def picture(rng, sides=(1, 2, 3, 5, 8, 10, 12, 15, 59, 60, 61)):
    """Long lines are dense, so that every verdict comes at once."""
    width, height = rng.choices(sides, k=2)
    density = rng.choice((0.8, 0.9, 1) if max(width, height) > 15 else (0, 0.5, 0.55, 0.6, 0.7))
    grid = ["".join(rng.choices("#.", (density, 1 - density), k=width)) for _ in range(height)]
    title, author, copyright = rng.choices(TEXTS, k=3)
    puzzle = Puzzle.from_grid(grid, title=title, author=author, copyright=copyright)
    return puzzle if rng.random() < 0.5 else replace(puzzle, goal=None)


def mixed_entries(rng, count):
    oddities = [
        lambda puzzle: replace(puzzle, goal=["#" * puzzle.width] * puzzle.height),
        lambda puzzle: replace(puzzle, metadata={"id": 7, "tags": ["é", None]}),
        lambda puzzle: replace(puzzle, palette=("#ff0000",), background="#eeeeee", title="\udcff"),
        lambda puzzle: Puzzle(puzzle.columns, puzzle.rows),
        lambda _: rng.choice([MULTIPLE, UNSOLVABLE, NEEDS_GUESSING, Puzzle([[300]], [[1]]), None]),
        lambda _: replace(UNIQUE, givens=["#???", "????", "????"]),
        lambda _: Puzzle.from_grid(["ab"], palette=("#ff0000", "#0000ff")),
    ]
    puzzle = UNIQUE
    for number in range(count):
        odd = rng.choice(oddities)(puzzle) if rng.random() < 0.3 else (puzzle := picture(rng))
        yield Entry(f"{number}\udcfe.non", str(number), odd, rng.choice(["", "", "a warning"]))


def timeless(rows):
    return sorted((row | {"cpu_seconds": 0} for row in rows), key=lambda row: row["position"])


@pytest.mark.parametrize("settings", [Settings(), Settings(max_solutions=1), Settings(analyze=True)])
def test_a_table_gives_the_rows_that_its_puzzles_get_alone(settings):
    jobs = list(number_entries(mixed_entries(Random(1), 200), settings))
    chunk = encoding.load_chunk(encoding.dump_chunk(Chunk.of(jobs)))
    assert chunk.jobs == tuple(jobs)
    made = Rows(tables=work_chunk(chunk, settings).tables)
    sent, _ = encoding.load_rows(encoding.dump_rows(made, []))
    alone = [work_alone(jobs[position], settings) for position in made.column("position")]
    assert len(alone) > 80 and min(made.column("cpu_seconds")) > 0
    assert timeless(made) == timeless(sent) == timeless(alone)
    stored = sent.to_arrow()
    stored.validate(full=True)
    assert timeless(stored.to_pylist()) == timeless(Rows(alone).to_arrow().to_pylist())


@pytest.mark.parametrize("copies", [1, 2, 9])
def test_a_table_whose_rows_are_all_alike_keeps_each_of_them(copies):
    jobs = (Job(5, Entry("", "", Puzzle.from_grid(["#.#"]))),) * copies
    assert encoding.load_chunk(encoding.dump_chunk(Chunk.of(jobs))).jobs == jobs


def test_a_run_stores_tables_and_single_rows_side_by_side(tmp_path):
    entries = list(mixed_entries(Random(2), 80))
    nonobatch.run(entries, tmp_path, jobs=2)
    alone = [work_alone(job, Settings()) | {"engine": "auto"} for job in number_entries(entries, Settings())]
    assert timeless(read_rows(tmp_path)) == timeless(Rows(alone).to_arrow().to_pylist())


def test_a_table_is_graded_as_its_puzzles_are_alone():
    rng = Random(3)
    puzzles = [each for _ in range(600) if deduce(each := picture(rng, (9, 12, 15))).solved]
    rows, _ = line_tables.finish_line_solvable(Chunk.of(jobs_of(puzzles)).table, Settings(analyze=True))
    expected = [rate(each, deduce(each).grid, Clock(60)) for each in puzzles]
    assert list(zip(rows["grade"], rows["difficulty"], rows["work"], strict=True)) == expected
    assert rows["grade"].count("line") >= 5 and rows["grade"].count("simple") > 10


def test_no_grid_of_a_table_is_trusted(monkeypatch):
    def blank_grids(puzzles):
        return [(b"." * height * width, 1) for height, width, _ in puzzles]

    monkeypatch.setattr(line_tables, "solve_by_lines", blank_grids)
    table = Chunk.of(jobs_of([UNIQUE, UNSOLVABLE, bar(3)])).table
    rows, others = line_tables.finish_line_solvable(table, Settings(analyze=True))
    assert not rows["position"] and others == table


def test_the_recount_gives_each_grid_its_own_clues():
    rng = Random(4)
    entries = [packed(Entry("", "", picture(rng, (1, 2, 3, 7, 60)))) for _ in range(300)]
    drawn = [each for each in entries if each.goal]
    counted = packed_clues_of(*zip(*[(each.goal, each.height, each.width) for each in drawn], strict=True))
    assert counted == [each.row_clues + each.column_clues for each in drawn]
    with pytest.raises(ValueError, match="neither filled nor blank"):
        packed_clues_of([pack_grid(("#?",))], [1], [2])


def test_packing_changes_no_fingerprint_and_no_duplicate():
    for entry in mixed_entries(Random(5), 200):
        if small := packed(entry):
            assert unpacked(small) == entry and small.puzzle.metadata == entry.puzzle.metadata
            assert shape_key(small) == shape_key(entry.puzzle)
            for options in ({}, {"with_metadata": False}):
                assert fingerprint_of(small, **options) == fingerprint_of(entry, **options)


def misspelt(rng, data):
    pieces = [b"", b"0", b"1", b"7", b"00", b"999", b",", b",,", b",0", b"\n", b"\n\n", b"\r\n", b" ", b'"']
    pieces += [b"&amp;", b"\xe9", b"\x1a", b"\0", "\ufeff".encode(), b"\n====\n", b"rows\n", b"\n1,1\n"]
    for _ in range(rng.choice((0, 1, 1, 2))):
        place = rng.randrange(len(data) + 1)
        data = data[:place] + rng.choice(pieces) + data[place + rng.choice((0, 1, 1, 2)) :]
    return data


@pytest.mark.parametrize("reading", [Reading(), Reading("non", columns_first=True), Reading("nin")])
def test_the_quick_reader_agrees_with_the_tolerant_one(tmp_path, reading):
    rng = Random(6)
    for number in range(900):
        puzzle = picture(rng, (1, 2, 3, 4, 12) if number % 10 else (10, 60, 61))
        name = rng.choice(["{}.non"] * 9 + ["{}.NON", "{}.a.non", "é {}.non", "{}\udcff.non", "{}.txt"])
        (tmp_path / name.format(number)).write_bytes(misspelt(rng, WRITERS["non"].dumps(puzzle).encode()))
    (tmp_path / "counts.non").write_text("width 3\nheight 3\nrows\n1,1\n1,1\n1,1\ncolumns\n1,1\n1,1\n1,1\n")
    quick = list(read_entries([tmp_path], reading, reader=PackingReader))
    assert list(map(unpacked, quick)) == list(read_entries([tmp_path], reading))
    taken = sum(isinstance(entry, PackedEntry) for entry in quick)
    assert taken == 0 if reading.format == "nin" else 200 < taken < 600


@pytest.mark.parametrize("field", ["title", "author", "copyright"])
def test_the_quick_reader_keeps_the_limit_on_a_title_or_a_credit(tmp_path, field):
    for length in (10, MAX_FIELD, MAX_FIELD + 1):
        (tmp_path / f"{length}.non").write_text(
            WRITERS["non"].dumps(replace(UNIQUE, **{field: "x" * length}))
        )
    short, longest, too_long = read_entries([tmp_path], reader=PackingReader)
    assert isinstance(short, PackedEntry) and len(getattr(longest.puzzle, field)) == MAX_FIELD
    assert too_long.puzzle is None and "limit of 32,000 characters" in too_long.message


def test_the_quick_reader_leaves_a_pipe_to_be_read_once(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe.non")
    text = "# untidy\n" + WRITERS["non"].dumps(UNIQUE)
    (writer := threading.Thread(target=pipe.write_text, args=[text])).start()
    assert [entry.puzzle for entry in read_entries([pipe], reader=PackingReader)] == [UNIQUE]
    writer.join()


def test_a_chunk_keeps_the_name_that_a_file_gives_its_one_colour():
    red = replace(UNIQUE, palette=("#ff0000",), color_names=("r",))
    (job,) = Chunk.of(jobs_of([red])).jobs
    assert job.entry.puzzle.color_names == ("r",)


def test_a_job_that_has_its_row_is_never_packed():
    job = Job(0, Entry("", "", UNIQUE), row={"verdict": "error"})
    assert Chunk.of([job]) == Chunk((job,))
