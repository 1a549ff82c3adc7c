import csv
import json
import re
import zipfile
from datetime import date

import fastexcel
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import askagain
from askagain.errors import AskAgainError
from askagain.tables.sources import read_table
from askagain.tables.writing import check_destination, write_table

SUFFIXES = [".csv", ".tsv", ".parquet", ".xlsx"]
FORMULAS = ["=1+1", "+Plus", "-Minus", "@home", "\tx", " =1", "'=1", "''-1", "-1+1", "+48"]
LABELS = [*FORMULAS, "{=1+1}", "<r>a&b</r>", "'t Hoekje", "-0.5", "007", "no", "Żabka", 'a,"b"\nc', "https://a.com"]


def texts_in(path):
    table = read_table(path)
    return {name: [table.text(row, at) for row in range(table.height)] for at, name in enumerate(table.names)}


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_labels_come_back_as_they_were(tmp_path, suffix):
    path = tmp_path / f"scored{suffix.upper()}"
    write_table(pl.DataFrame({"brand": LABELS, "model": "m", "=sum": -0.5}), path)
    assert texts_in(path) == {"brand": LABELS, "model": ["m"] * len(LABELS), "=sum": ["-0.5"] * len(LABELS)}
    assert list(tmp_path.iterdir()) == [path]


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.text("=+-@'\t 1a,\"é", max_size=4).filter(lambda text: not text.startswith(" ")), min_size=1))
def test_no_csv_cell_is_a_formula_and_each_comes_back(tmp_path_factory, labels):
    path = tmp_path_factory.getbasetemp() / "labels.csv"
    write_table(pl.DataFrame({"model": "m", "brand": labels}), path)
    with path.open(encoding="utf-8", newline="") as file:
        written = [row["brand"] for row in csv.DictReader(file)]
    assert all(re.fullmatch("-1+", cell) for cell in written if cell.startswith(tuple("=+-@\t")))
    assert texts_in(path)["brand"] == labels


def test_csv_cells(tmp_path):
    frame = pl.DataFrame(
        {
            "@brand": pl.Series(["=A1", "\rx"], dtype=pl.Categorical),
            "sentiment": [-0.5, float("nan")],
            "urls": [["https://a.com/é"], None],
            "time": [date(2026, 1, 5), None],
        }
    )
    write_table(frame, tmp_path / "t.csv")
    with (tmp_path / "t.csv").open(encoding="utf-8", newline="") as file:
        assert list(csv.reader(file)) == [
            ["'@brand", "sentiment", "urls", "time"],
            ["'=A1", "-0.5", '["https://a.com/é"]', "2026-01-05"],
            ["'\rx", "", "", ""],
        ]


def test_a_workbook_has_numbers_and_text_but_no_formulas(tmp_path):
    path = tmp_path / "t.xlsx"
    frame = pl.DataFrame({"brand": ["=1+1", "{=1+1}"], "y": [-0.5, None], "id": 10**17 + 1, "urls": [["a"], []]})
    write_table(frame, path)
    with zipfile.ZipFile(path) as book:
        assert b"<f" not in book.read("xl/worksheets/sheet1.xml")
    assert fastexcel.read_excel(path).load_sheet(0).to_polars().rows() == [
        ("=1+1", -0.5, "100000000000000001", json.dumps(["a"])),
        ("{=1+1}", None, "100000000000000001", "[]"),
    ]


def test_the_longest_cell_that_excel_holds_is_whole(tmp_path):
    write_table(pl.DataFrame({"model": "m", "text": "x" * 32_767}), tmp_path / "t.xlsx")
    assert texts_in(tmp_path / "t.xlsx")["text"] == ["x" * 32_767]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"text": ["", "x" * 32_768]}, "row 3, text has 32,768 characters"),
        ({"text": ["\U0001f600" * 16_384]}, "32,768 characters"),
        ({"urls": [["x" * 20_000] * 2]}, "urls has 40,008 characters"),
        ({"y": range(1_048_576)}, "holds 1,048,575 rows"),
    ],
)
def test_what_excel_cannot_hold_is_an_error_that_leaves_the_old_file(save, columns, message):
    path = save("old", "t.xlsx")
    with pytest.raises(AskAgainError, match=message):
        write_table(pl.DataFrame(columns), path)
    assert (path.read_text(), list(path.parent.iterdir())) == ("old", [path])


def test_a_write_that_fails_halfway_leaves_the_old_file(save, monkeypatch):
    def fill_the_disk(frame, file, **options):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(pl.DataFrame, "write_csv", fill_the_disk)
    path = save("old")
    with pytest.raises(AskAgainError, match="No space left"):
        write_table(pl.DataFrame({"y": [1]}), path)
    assert (path.read_text(), list(path.parent.iterdir())) == ("old", [path])


@pytest.mark.parametrize(
    ("name", "message"), [("t.xls", "End the name with"), ("new/t.csv", "no folder"), ("folder.csv", "not a file")]
)
def test_a_bad_destination_is_found_before_the_work(tmp_path, name, message):
    (tmp_path / "folder.csv").mkdir()
    with pytest.raises(AskAgainError, match=message):
        check_destination(tmp_path / name)


def test_checking_a_destination_leaves_nothing(tmp_path):
    check_destination(tmp_path / "t.csv")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("out", ["~in.csv", "./~in.csv", "absent/../~in.csv", "soft.csv", "hard.csv", "brands.csv"])
def test_an_input_is_never_replaced(tmp_path, monkeypatch, out):
    monkeypatch.chdir(tmp_path)
    (source := tmp_path / "~in.csv").write_text("text\nAcme wins\n")
    (tmp_path / "brands.csv").write_text("Acme\n")
    (tmp_path / "soft.csv").symlink_to(source)
    (tmp_path / "hard.csv").hardlink_to(source)
    with pytest.raises(AskAgainError, match="would replace"):
        askagain.score("~in.csv", brands="brands.csv", out=out)
    assert source.read_text() == "text\nAcme wins\n"
