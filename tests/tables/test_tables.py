import gzip
import resource
import zipfile

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

from seasoned import InputError, tables

CLEAN = "mould,heat,runs\nsteel,20.5,1200\nsand,-3.25,7\nsand,1234.5,15\nbéton,4,2\n"
EXPECTED = {"mould": ["steel", "sand", "sand", "béton"], "heat": [20.5, -3.25, 1234.5, 4], "runs": [1200, 7, 15, 2]}
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def saved(tmp_path):
    def save(content, name="t.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(",", "\t"),
        SEMICOLONS,
        "sep=;\n" + SEMICOLONS,
        "Casting trials, 2026\n\n" + SEMICOLONS.replace("1200", "1.200").replace("1234,5", "1.234,5"),
        "Title,,\nExported,today,\n,,\n" + CLEAN.replace("\nsand,-", "\n,,\nsand,-") + "Total,1255.75,1224\n",
        CLEAN.replace("runs\n", "runs\n,(°C),count\n") + "\nSource: our own lab\n",
        CLEAN.replace("runs\n", "runs\n,-,-\n") + "-----\n",
        CLEAN.replace("-3.25", "(3.25)").replace("1200", '"1,200"').replace(",", ", ", 2),
        CLEAN.replace("-", "\u2212").replace("1234.5", "1\u202f234.5").replace("\n", ",\n"),
        "mould,heat,runs\nsteel,20.5 C,$1200\nsand,-3.25 C,$7\nsand,1234.5 C,$15\nbéton,4 C,$2\n",
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_table(saved, content):
    assert tables.read_table(saved(content)).to_dict("list") == EXPECTED


def test_accents_in_utf_8_are_not_taken_for_another_encoding(saved):
    name = "Noë Rörî-Foçdâlô"
    assert set(tables.read_table(saved("who,n\n" + f"{name},1\n" * 7))["who"]) == {name}


def test_rows_keep_their_numbers_and_marks_are_missing(saved):
    table = tables.read_table(saved(gzip.compress(b"Title\n\na,b,c\n1,n/a,None\n\n#DIV/0!,2,x\n"), "t.csv.gz"))
    assert table.index.tolist() == [4, 6] and table["c"].tolist() == ["None", "x"]
    assert np.array_equal(table[["a", "b"]], [[1, np.nan], [np.nan, 2]], equal_nan=True)
    assert tables.where(table, 6, "b").endswith("t.csv.gz, cell B6")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a;b\n1.234;2\n5.678;3\n", r"cell A2: '1.234' may be 1.234 or 1234"),
        ("a,b\n1,2\n3,four\n5,6\n", r"cell B3: 'four' stands in b"),
        ("a,b\n1,2\n3,4,5\n5,6\n7,8\n9,1\n", "cell C3: row 1 has no name"),
        ("a;b\n1,5;2\n2.5;3\n3,5;4\n", r"cell A3: '2.5' stands in a"),
        ('a,b\n1,x\n2,"y\n3,z\n', "cell B3: a quote is never closed"),
        ("a,a\n1,2\n", "two columns are named a"),
        ("1.5,2\n3,4\n", "Add a header"),
        ("a,b\n", "no rows below"),
        ("", "empty"),
        (b"PK\x03\x04 cut short", "damaged"),
        (bytes(range(256)) * 9, "neither text nor a workbook"),
    ],
)
def test_what_cannot_be_read_is_named(saved, content, message):
    with pytest.raises(InputError, match=rf"t\.csv.*{message}"):
        tables.read_table(saved(content))


def test_options_settle_what_is_ambiguous(saved):
    path = saved("a;b;c\n1.234;007;timeout\n5.678;3;4\n1.000;4;5\n")
    table = tables.read_table(path, decimal=",", text=["B"], missing=["Timeout"]).fillna(-1)
    assert table.to_dict("list") == {"a": [1234, 5678, 1000], "b": ["007", "3", "4"], "c": [-1, 4, 5]}


def test_a_dataframe_is_typed_like_a_file_and_left_unchanged():
    frame = pd.DataFrame({"Heat (C)": ["1,5", None, " 2"], "b": [1.234, 2, 3], "c": ["x", "y", None]})
    table = tables.read_table(frame)
    assert table[tables.find_column(table, "heat")].sum() == 3.5 and frame.iloc[0, 0] == "1,5"
    assert table["b"][0] == 1.234 and table["c"].isna().tolist() == [False, False, True]


def test_the_fullest_sheet_is_read_where_it_lies(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        book.add_worksheet("Notes").write(0, 0, "See the next sheet")
        sheet = book.add_worksheet("Data")
        for place, (name, values) in enumerate(EXPECTED.items()):
            sheet.write_column(2, 26 + place, [name, *values])
    table = tables.read_table(tmp_path / "t.xlsx")
    assert table.to_dict("list") == EXPECTED and tables.where(table, 4, "heat").endswith("sheet Data, cell AB4")
    assert tables.read_grid(tmp_path / "t.xlsx", "notes").cells.tolist() == [["See the next sheet"]]


@pytest.mark.parametrize(
    "header",
    [
        "Set-up,Process,Tally\nmould,heat,runs",
        "Input,Input,Output\nmould,heat,runs",
        "mould,heat,runs\n-,°C,count",
        "mould,heat,runs\n,Celsius,units",
        "mould,Process,Tally\n,heat,runs",
    ],
)
def test_a_header_of_two_rows_gives_the_names_and_either_row_finds_a_column(saved, header):
    table = tables.read_table(saved(CLEAN.replace("mould,heat,runs", header)))
    assert table.to_dict("list") == EXPECTED
    assert {tables.find_column(table, row.split(",")[2]) for row in header.splitlines()} == {"runs"}


def test_names_that_repeat_take_the_label_of_their_group(saved):
    table = tables.read_table(saved(",Before,,After,\nid,low,high,low,high\n1,2,3,4,5\n2,3,4,5,6\n"))
    assert list(table) == ["id", "Before low", "Before high", "After low", "After high"]


def test_a_line_above_the_header_names_no_column(saved):
    table = tables.read_table(saved("Exported,today\n,a,b,c,d\n1,2,3,4,5\n2,3,4,5,6\n"))
    assert list(table) == ["Unnamed: 0", *"abcd"]


def test_a_first_row_without_its_numbers_is_data(saved):
    assert len(tables.read_table(saved("a,b\nn/a,n/a\n1,2\n3,4\n"))) == 3
    assert len(tables.read_table(saved("k,a,b\nx,timeout,timeout\ny,1,2\nz,3,4\n"), missing="timeout")) == 3


@pytest.mark.parametrize("first", ["timeout,memout,timeout", "timeout,memout,Crash"])
def test_words_for_missing_numbers_make_no_header(saved, first):
    text = f"instance,glucose,minisat,cadical\na,{first}\nb,1,2,3\nc,4,5,6\nd,7,8,9\n"
    table = tables.read_table(saved(text), missing=["timeout", "memout", "crash"])
    assert table["instance"].tolist() == [*"abcd"] and table["minisat"].sum() == 15
    with pytest.raises(InputError, match="cell B2: 'timeout' stands in glucose"):
        tables.read_table(saved(text + "e,timeout,1,1\n"))


def test_text_columns_can_be_told_by_a_function(saved):
    table = tables.read_table(saved("from,to,km\n007,7,2\n"), text=lambda name: name != "km")
    assert table.iloc[0].tolist() == ["007", "7", 2]


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_written_text_stays_text(tmp_path, name):
    frame = pd.DataFrame({"who": ["=1+1", "{=A1}", "@x", "-", "=5", "+x"], "=n": [-1.5, np.nan, 2, 3, 4, 5]})
    tables.write_table(tmp_path / name, frame, marked={(1, 0): "Why"} if name == "t.xlsx" else None)
    assert tables.read_table(tmp_path / name).fillna(0).to_dict("list") == frame.fillna(0).to_dict("list")
    if name == "t.csv":
        assert all(text in (tmp_path / name).read_text() for text in ("\n'=1+1,-1.5", ",'=n", "'=5", "'@x", "'+x"))
    else:
        with zipfile.ZipFile(tmp_path / name) as archive:
            assert b"<f" not in archive.read("xl/worksheets/sheet1.xml") and b"Why" in archive.read("xl/comments1.xml")


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_a_full_disk_is_an_error_that_names_the_table_and_leaves_the_earlier_one(tmp_path, name):
    tables.write_table(tmp_path / name, [["run"], [1]])
    earlier, limits = (tmp_path / name).read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limits[1]))
    try:
        with pytest.raises(InputError, match=f"{name}: cannot be written"):
            tables.write_table(tmp_path / name, [["run"], *([run] for run in range(1000))])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [earlier]


def test_totals_are_left_out_wherever_they_stand_and_rows_that_only_sound_like_them_stay(saved):
    summed = CLEAN.replace("\nsand,1234", "\nFirst total,17.25,1207\nsand,1234")
    summed += "Subtotal,1238.5,17\nTotal (4 runs),1255.75,1224\n"
    assert tables.read_table(saved(summed)).to_dict("list") == EXPECTED
    oils = tables.read_table(saved("oil,wear,hours\nAverage,1,5\nShell,2,7\nTotal,4,9\nShell,3,1\nAverage,2,2\n"))
    assert oils["wear"].tolist() == [1, 2, 4, 3, 2]


def test_a_block_of_statistics_below_a_column_of_text_is_left_out(saved):
    rows = "oil,wear,hours\nShell,1,5\nEsso,2,7\nShell,4,9\nAral,3,1\n"
    table = tables.read_table(saved(rows + "Min,1,1\nMax.,4,9\nMedian,2.5,6\nStd dev,1.29,3.42\n"))
    assert table["wear"].tolist() == [1, 2, 4, 3]
    assert len(tables.read_table(saved("fan,noise\nMax,9\nMin,2\nMax,8\nMin,1\n"))) == 4
    for end in ("", "Total,6,17\n"):
        assert (
            tables.read_table(saved("nurse,early,late\nAnn,1,5\nBob,2,7\nMax,3,5\n" + end))["nurse"].iloc[-1] == "Max"
        )
