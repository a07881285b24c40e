"""Damaged and oversized tables give an InputError, and soon."""

import gzip
import io
import re
import zipfile

import pytest
from fuzzing import caps, fuzz, mutant

from seasoned import InputError, tables

SHEET = "xl/worksheets/sheet1.xml"
MESSY = (
    'Trials\n\nmould;heat;runs\n;(°C);count\nsteel;20,5;1.200\n"sand; fine";n/a;7\nsand;-3,25;15\nTotal;17,25;1.222\n'
)


@pytest.fixture
def workbook(tmp_path):
    tables.write_table(tmp_path / "sound.xlsx", [["mould", "heat"], ["steel", 20.5], ["sand", 3]])
    tables.read_table(tmp_path / "sound.xlsx")  # This imports all that reading needs, before any cap.
    return (tmp_path / "sound.xlsx").read_bytes()


def repacked(content, changes):
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(packed := io.BytesIO(), "w", 8) as new:
        for name in old.namelist():
            new.writestr(name, changes.get(name, bytes)(old.read(name)))
    return packed.getvalue()


def open_document(rows):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<x><table:table table:name="A">{rows}</table:table></x>')
    return packed.getvalue()


def repeated(rows, columns):
    cell = f'table:number-columns-repeated="{columns}" office:value-type="float" office:value="1"'
    return f'<table:table-row table:number-rows-repeated="{rows}"><table:table-cell {cell}/></table:table-row>'


def test_damaged_text(tmp_path):
    tally = fuzz(tables.read_table, MESSY, tmp_path / "t.csv", 60)
    assert tally["read"] and tally["refused"]


def test_a_damaged_workbook(tmp_path, workbook):
    def mutate(sample, rng):
        return repacked(sample, {rng.choice([SHEET, "xl/sharedStrings.xml"]): lambda xml: mutant(xml, rng)})

    tally = fuzz(tables.read_table, workbook, tmp_path / "t.xlsx", 15, mutate=mutate)
    assert tally["read"] and tally["refused"]


def far_cell(workbook):
    return repacked(workbook, {SHEET: lambda xml: xml.replace(b'r="B3"', b'r="XFD1048576"')})


def shared_text(workbook):
    row = b"<row>" + b'<c t="s"><v>0</v></c>' * 1000 + b"</row>"
    changes = {SHEET: lambda xml: xml.replace(b"</sheetData>", row * 50 + b"</sheetData>")}
    return repacked(workbook, changes | {"xl/sharedStrings.xml": lambda xml: xml.replace(b"mould", b"x" * 10**7)})


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("far.xlsx", far_cell),
        ("shared.xlsx", shared_text),
        ("repeated.ods", lambda _: open_document(repeated(10**6, 16_000))),
        ("lines.csv.gz", lambda _: gzip.compress(b"\n" * 10**6) * 30),
        ("endless.csv.gz", lambda _: gzip.compress(b"x" * 10**7) * 5000),
        ("wide.csv", lambda _: b"a," * 10**5),
        ("ragged.csv", lambda _: b"a," * 10**4 + b"\n1,2" * 10**4),
    ],
)
def test_what_is_too_large_is_refused_at_once(tmp_path, workbook, name, make):
    (tmp_path / name).write_bytes(make(workbook))
    with caps(megabytes=700, seconds=5), pytest.raises(InputError, match=rf"{name}.*(fewer|sample|Save it again)"):
        tables.read_table(tmp_path / name)


def test_sheets_are_read_whatever_they_claim_of_their_size(tmp_path, workbook):
    claimed = repacked(workbook, {SHEET: lambda xml: re.sub(rb'ref="A1:B3"', b'ref="A1:XFD1048576"', xml)})
    (tmp_path / "t.xlsx").write_bytes(claimed)
    (tmp_path / "t.ods").write_bytes(open_document(repeated(2, 3)))
    assert tables.read_table(tmp_path / "t.xlsx")["heat"].tolist() == [20.5, 3]
    assert tables.read_grid(tmp_path / "t.ods").cells.tolist() == [["1"] * 3] * 2
