"""A PDF that has lost part of a page says so, and a sound one is not blamed."""

import io
import re
import tracemalloc
from pathlib import Path

import numpy as np
import pikepdf
import pypdfium2
import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader

from nonobatch.errors import PuzzleError
from nonobatch.pages import damage, files
from tests.pages.support import pdf_of, puzzle_page

CASES = Path(__file__).with_name("cases")
GRAIN = Image.fromarray(np.random.default_rng(0).integers(0, 255, (16, 16), "u1"))


def saved(source, *args, **options):
    source.save(file := io.BytesIO(), *args, **options)
    return file.getvalue()


def in_a_form(canvas):
    canvas.beginForm("puzzle")
    puzzle_page(canvas)
    canvas.endForm()
    canvas.doForm("puzzle")


def pictures(canvas):
    canvas.drawImage(ImageReader(GRAIN), 0, 0, 100, 100)
    canvas.drawImage(ImageReader(io.BytesIO(saved(GRAIN, "JPEG"))), 100, 100, 100, 100)


FILES = {
    "ReportLab": pdf_of(puzzle_page, in_a_form, pictures, invariant=True),
    "LibreOffice": (CASES / "spreadsheet.pdf").read_bytes(),
    "Chromium": (CASES / "two-on-a-page.pdf").read_bytes(),
    "Pillow": saved(GRAIN.convert("1"), "PDF"),
}


@pytest.fixture(autouse=True)
def coarsely(monkeypatch):
    monkeypatch.setattr(files, "_DPI", 20)


def shown(data):
    return [sheet.pixels.tobytes() for sheet in files.sheets(data)]


@pytest.mark.parametrize(
    ("producer", "sound", "damaged"),
    [
        ("ReportLab", rb"/Contents", b"/Cxntents"),
        ("ReportLab", rb"/Contents \d\d", b"/Contents 99"),
        ("ReportLab", rb"/Resources", b"/Resxurces"),
        ("ReportLab", rb"/XObject <<", b"/XObjext <<"),
        ("ReportLab", rb"/Form ", b"/Farm "),
        ("ReportLab", rb"/Matrix \[ 1", b"/Matrix [ /"),
        ("ReportLab", rb"/Count 3", b"/Count 2"),
        ("ReportLab", rb"/ColorSpace", b"/ColorSpice"),
        ("ReportLab", rb"/DeviceGray", b"/DeviceGrey"),
        ("ReportLab", rb"/BitsPerComponent 8", b"/BitsPerComponent 7"),
        ("ReportLab", rb"/DCTDecode", b"/DCXDecode"),
        ("LibreOffice", rb"/Filter", b"/Filtxr"),
        ("LibreOffice", rb"/FontDescriptor ", b"/FontDescriptxr "),
        ("LibreOffice", rb"/FirstChar", b"/FirstChat"),
        ("LibreOffice", rb"/FontFile2", b"/FontFile7"),
        ("Chromium", rb"/Length \d", b"/Length 0"),
        ("Chromium", rb"/DescendantFonts", b"/DescendantFants"),
        ("Chromium", rb"/FlateDecode\n", b"/FlateDecode\v"),
        ("Pillow", rb"/Columns", b"/Colxmns"),
    ],
)
def test_damage_in_a_dictionary_is_reported(producer, sound, damaged, capfd):
    data = re.sub(sound, damaged, FILES[producer], count=1)
    assert len(data) == len(FILES[producer])  # or the index would give it away
    with pytest.raises(PuzzleError, match="damaged"):
        shown(data)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("producer", ["ReportLab", "LibreOffice"])
def test_no_misspelt_name_blanks_a_page_in_silence(producer):
    data, random = FILES[producer], np.random.default_rng(0)
    places = [name.end() - 1 for name in re.finditer(rb"/[A-Z][a-z]{3}", data)]
    sound, refused = shown(data), 0
    for place in random.choice(places, 30, replace=False):
        try:
            pages = shown(data[:place] + b"Q" + data[place + 1 :])
        except PuzzleError:
            refused += 1
        else:  # a page may change its size or its font
            assert len(pages) == len(sound) and all(min(page) < 255 for page in pages), data[place - 4 :][:20]
    assert refused


@pytest.mark.parametrize("producer", FILES)
def test_a_sound_file_may_be_linearised_appended_to_or_locked_against_changes(producer):
    data, sound = FILES[producer], shown(FILES[producer])
    locked = pikepdf.Encryption(owner="secret", user="", R=4)
    for options in ({"linearize": True}, {"encryption": locked}):
        assert shown(saved(pikepdf.open(io.BytesIO(data)), **options)) == sound
    (document := pypdfium2.PdfDocument(data)).new_page(100, 100)
    assert shown(saved(document, flags=pypdfium2.raw.FPDF_INCREMENTAL))[:-1] == sound


def test_a_large_drawing_is_checked_for_what_it_names_and_not_held_whole(monkeypatch):
    monkeypatch.setattr(damage, "_MOST_PARSED", 100)
    with pikepdf.open(io.BytesIO(pdf_of(puzzle_page))) as pdf:
        pdf.pages[0].contents_add(b"0 0 m 1 1 l n\n" * 10_000)
        tracemalloc.start()
        is_sound = damage.is_sound(saved(pdf), [False])
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert is_sound and peak < 1 << 20
        del pdf.pages[0].Resources.Font
        assert not damage.is_sound(saved(pdf), [False])


def test_an_empty_packed_stream_is_no_damage():
    with pikepdf.open(io.BytesIO(pdf_of(puzzle_page))) as pdf:
        pdf.pages[0].contents_add(pdf.make_stream(b"", Filter=pikepdf.Name.FlateDecode))
        data = saved(pdf, compress_streams=False, stream_decode_level=pikepdf.StreamDecodeLevel.none)
    assert len(shown(data)) == 1
