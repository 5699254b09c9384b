import gzip
import struct
import tracemalloc
import zlib
from dataclasses import replace
from random import Random

import pytest
from PIL import Image

from nonobatch.formats import read_entries, read_one, write_puzzles
from nonobatch.formats.limits import MAX_LINES, MAX_TEXT, MIB
from nonobatch.generation import random_puzzle

from .examples import CSV, HOOK, JSON, NIN, NON, XML
from .test_sources import zipped
from .test_tables_and_images import saved


def peak_memory(work):
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("start", [NON, NIN, JSON[:20], CSV, "$1\n", "<puzzle>"], ids=repr)
def test_endless_text_is_refused_in_bounded_memory(entries, start):
    data = gzip.compress(start.encode() + b"1 " * 50_000) + gzip.compress(b"1 " * MIB) * 2000
    read, peak = peak_memory(lambda: entries(data))
    assert "longer than the limit" in read[-1].message
    assert peak < 100 * MIB


def test_a_puzzle_past_the_limit_costs_only_its_own_entry(entries):
    read = entries("====\n".join([NON, NON + "x" * (MAX_TEXT + 1) + "\n", NON + "\n" * MAX_LINES, NON]))
    assert [entry.puzzle is None for entry in read] == [False, True, True, False]
    assert "limit of 16 MiB" in read[1].message
    assert f"limit of {MAX_LINES} lines" in read[2].message


@pytest.mark.parametrize(
    ("side", "format", "limit"),
    [(6000, "image", "25,000,000"), (9000, None, "80 million"), (60_000, None, "25,000,000")],
)
def test_an_image_is_refused_by_its_header(refusal, side, format, limit):
    """Unless it is said to be pixel art, it may be a scanned page, which has a higher limit."""
    data = bytearray(saved(Image.new("1", (1, 1))))
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    assert f"limit of {limit} pixels" in refusal(bytes(data), format=format)


def test_an_archive_member_is_refused_by_its_stated_size(entries):
    data = bytearray(zipped({"a.non": NON, "b.non": NON}))
    size = data.index(b"PK\1\2") + 24
    data[size : size + 4] = struct.pack("<I", 3 << 30)
    large, small = entries(bytes(data))
    assert "limit of 2048 MiB" in large.message
    assert small.puzzle.id == HOOK.id


def test_archives_nest_only_so_far(refusal):
    data = NON.encode()
    for _ in range(9):
        data = gzip.compress(data)
    assert "nested deeper" in refusal(data)


@pytest.mark.parametrize(
    "text",
    [
        "#." * 501,
        "P1 1001 1\n",
        "1001x1:1/1",
        "?nonogram/99999999/9/1",
        '{"rows": [[1]], "columns": [' + "[1]," * 1000 + "[1]]}",
        XML.replace("<line/>", "<line/>" * 1001),
    ],
    ids=lambda text: text[:10],
)
def test_a_side_past_the_limit_is_refused(refusal, text):
    assert "1000 cells" in refusal(text)


def test_the_thirty_third_colour_is_refused(refusal):
    names = [f"c{number}" for number in range(33)]
    clues = [f"{name} 1" for name in names]
    lines = [
        "width 33",
        "height 1",
        *(f"color {name} 123456" for name in names),
        "rows",
        " ".join(clues),
        "columns",
        *clues,
    ]
    assert "33 colours, but the limit is 32" in refusal("\n".join(lines))


@pytest.mark.parametrize("name", ["x.non", "x.xml", "x.json", "x.csv", "x.nin"])
@pytest.mark.parametrize(("width", "height"), [(1000, 40), (40, 1000)])
def test_the_longest_lines_are_within_the_limits(tmp_path, name, width, height):
    large = random_puzzle(width, height, 0.5, 1, Random(1))
    write_puzzles([large], tmp_path / name)
    assert read_one(tmp_path / name).puzzle.id == large.id


@pytest.mark.parametrize("name", ["x.nonpack", "x.jsonl.gz", "x.json", "x.csv", "x.xml"])
def test_memory_does_not_grow_with_a_collection(tmp_path, name):
    square = replace(random_puzzle(6, 6, 0.5, 1, Random(1)), title="x" * 20_000)
    write_puzzles([square] * 300, tmp_path / name)
    read, peak = peak_memory(lambda: sum(entry.puzzle == square for entry in read_entries([tmp_path / name])))
    assert read == 300
    assert peak < 2 * MIB  # the titles alone are three times this
