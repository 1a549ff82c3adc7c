"""The same rows in every container give the same table."""

import csv
import gzip
import io
import json
import subprocess
import sys
from datetime import date

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter

from askagain.errors import AskAgainError
from askagain.tables import limits, read_scored
from askagain.tables.sources import read_table

HEADER = ["brand", "language", "prompt_id", "score"]
ROWS = [
    ("Nestlé", "no", "007", 0.0),
    ("None", "NA", "7", 1e12 + 0.0001220703125),
    ('Müller, "Söhne"', "no", "7", -1.2345678901234e-11),
    ("Nestlé", "NA", "007", 0.4),
]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
COLUMNS = {name: [record[name] for record in RECORDS] for name in HEADER}


def delimited(separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([HEADER, *ROWS])
    return text.getvalue()


def parquet():
    data = io.BytesIO()
    pl.DataFrame(COLUMNS).write_parquet(data)
    return data.getvalue()


def workbook(sheets, top=0, left=0):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"default_date_format": "dd/mm/yyyy"}) as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for at, row in enumerate(rows):
                sheet.write_row(top + at, left, row)
    return data.getvalue()


FILES = {
    "a.csv": delimited(),
    "a.tsv": delimited("\t"),
    "semicolons.csv": delimited(";"),
    "pipes.txt": delimited("|"),
    "[a]*.csv": delimited(),
    "bom.csv": delimited().encode("utf-8-sig"),
    "utf16.txt": delimited("\t").encode("utf-16"),
    "windows.csv": delimited().encode("cp1252"),
    "mac.csv": delimited().replace("\r\n", "\r"),
    "fenced.csv": f"```csv\n{delimited()}```\n",
    "a.csv.gz": gzip.compress(delimited().encode()),
    "a.parquet": parquet(),
    "records.json": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"tags": ["x"], "by": [{"name": "x"}], "result": {"rows": RECORDS}}),
    "keyed.json": json.dumps(dict(enumerate(RECORDS))),
    "columns.json": json.dumps(COLUMNS),
    "pandas.json": json.dumps({name: dict(enumerate(values)) for name, values in COLUMNS.items()}),
    "split.json": json.dumps({"columns": HEADER, "data": ROWS}),
    "rows.json": json.dumps([HEADER, *ROWS]),
    "a.jsonl": "\n\n".join(map(json.dumps, RECORDS)),
    "no-suffix": gzip.compress("\n".join(map(json.dumps, RECORDS)).encode()),
}
FRAMES = {
    "polars": lambda: pl.DataFrame(COLUMNS),
    "lazy": lambda: pl.LazyFrame(COLUMNS),
    "polars categorical": lambda: pl.DataFrame(COLUMNS).cast({pl.String: pl.Categorical}),
    "arrow": lambda: pa.table(COLUMNS),
    "pandas": lambda: pd.DataFrame(COLUMNS),
    "pandas object": lambda: pd.DataFrame(COLUMNS, dtype=object),
    "pandas categorical": lambda: pd.DataFrame(COLUMNS).astype("category"),
    "pandas nullable": lambda: pd.DataFrame(COLUMNS).convert_dtypes(),
    "pandas arrow": lambda: pd.DataFrame(COLUMNS).convert_dtypes(dtype_backend="pyarrow"),
    "pandas index": lambda: pd.DataFrame(COLUMNS).set_index(["brand", "language"]),
}


@pytest.mark.parametrize("name", FILES)
def test_files(name, save, rows_of):
    assert rows_of(read_scored(save(FILES[name], name))) == ROWS


@pytest.mark.parametrize("kind", FRAMES)
def test_frames(kind, rows_of):
    assert rows_of(read_scored(FRAMES[kind]())) == ROWS


def test_excel_table_behind_a_cover_and_away_from_the_corner(save, rows_of):
    rows = [("A", "no", "007", 1e12 + 0.125), ("B", "NA", 7.0, 1.234567890123e-11), ("B", "NA", "7", "0,5")]
    sheets = [[], [["Client", "Acme"], ["By", "Us"]], [["Study"], [], HEADER, *rows]]
    table = read_scored(save(workbook(sheets, top=3, left=2), "a.xlsx"))
    assert rows_of(table) == [rows[0], ("B", "NA", "7", rows[1][3]), ("B", "NA", "7", 0.5)]


def test_excel_rows_are_numbered_as_on_the_sheet(save):
    with pytest.raises(AskAgainError, match=r"row 7, the column y holds 'oops'"):
        read_scored(save(workbook([[["model", "y"], ["a", 1], [], ["a", "oops"]]], top=3), "a.xlsx"))


def test_a_date_is_the_same_label_everywhere(save):
    day = date(2026, 3, 1)
    book = save(workbook([[["date", "y"], [day, True]]]), "a.xlsx")
    for source in (
        book,
        pl.DataFrame({"date": [day], "y": 1}),
        pd.DataFrame({"date": [pd.Timestamp(day)], "y": 1}),
    ):
        table = read_scored(source, facets="date")
        assert (table.facets[0].levels, table.values.tolist()) == (("2026-03-01",), [1])


@pytest.mark.parametrize("name", ["a.csv", "a.json", "a.jsonl", "a.xlsx"])
def test_late_rows_are_not_read_like_the_early_ones(name, save, rows_of):
    rows = [(1, 0)] * 3000 + [("Żabka é", 0.4)]
    records = [{"model": model, "y": y} for model, y in rows]
    content = {
        "a.csv": lambda: "model,y\n" + "".join(f"{model},{y}\n" for model, y in rows),
        "a.json": lambda: json.dumps(records),
        "a.jsonl": lambda: "\n".join(map(json.dumps, records)),
        "a.xlsx": lambda: workbook([[["model", "y"], *rows]]),
    }[name]()
    assert rows_of(read_scored(save(content, name)))[-2:] == [("1", 0), ("Żabka é", 0.4)]


def test_only_a_legacy_encoding_gets_a_note(save):
    assert "save it as UTF-8" in read_scored(save(FILES["windows.csv"])).notes[0]
    assert read_scored(save(FILES["utf16.txt"])).notes == ()


def test_long_text_and_lists_survive(save):
    answers = {"text": ['Line one\n\n"Two", three ' * 20_000, "b"], "citations": [["u", "v"], []]}
    lines = "\n".join(json.dumps(row) for row in pl.DataFrame(answers).iter_rows(named=True))
    as_csv = "Title\n" + pl.DataFrame({**answers, "citations": ['["u", "v"]', "[]"]}).write_csv()
    frames = pl.DataFrame(answers), pd.DataFrame(answers), pa.table(answers).to_pandas()
    for source in *frames, save(lines, "a.jsonl"), save(as_csv):
        table = read_table(source)
        assert table.text(0, 0) == answers["text"][0]
        assert [json.loads(table.text(row, 1)) for row in (0, 1)] == answers["citations"]


def test_pandas_and_excel_need_no_pyarrow(save):
    script = """if True:
        import sys
        sys.modules["pyarrow"] = sys.modules["openpyxl"] = None
        from askagain.tables import read_scored
        assert not {"pandas", "chardet", "fastexcel"} & set(sys.modules)
        import pandas
        for source in sys.argv[1], pandas.DataFrame({"model": ["b", "a"], "y": [1, 2]}):
            assert read_scored(source).facets[0].codes.tolist() == [1, 0]
    """
    book = save(workbook([[["model", "y"], ["b", 1], ["a", 2]]]), "a.xlsx")
    subprocess.run([sys.executable, "-c", script, book], check=True)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "empty"),
        ("a.csv", "model,y\n", "no rows"),
        ("a.json", "[]", "no rows"),
        ("a.json", "{}", "no rows"),
        ("a.json", "3", "not an object"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.json", '{"a": [{"x": 1}], "b": [{"x": 1}]}', r"several lists of records \(a, b\)"),
        ("a.json", '{"model": ["a", "b"], "y": [1]}', "differ in length"),
        ("a.json", '[["model", "y"], ["a"]]', "record 1 has 1"),
        ("a.jsonl", '{"y": 1}\n\n{"y": }\n', "line 3"),
        ("a.jsonl", '{"model": "a", "y": 1}\n\n{"model": "a", "y": "x"}\n', "line 3, the column y"),
        ("a.csv.gz", FILES["a.csv.gz"][:-12], "cut-off gzip"),
        ("a.parquet", FILES["a.parquet"][:-20], "damaged"),
        ("a.xlsx", workbook([[HEADER]])[:-99], "not a readable workbook"),
        ("a.xlsx", workbook([[HEADER]]), "No visible sheet holds a table"),
        ("a.png", b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "neither text nor"),
        ("a.csv", "a," * 6000 + "\n", "limit is 5,000"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_unreadable_files(name, content, message, save):
    with pytest.raises(AskAgainError, match=message):
        read_scored(save(content, name))


def test_paths_are_literal(save, tmp_path):
    save(delimited())
    for source, message in (
        (tmp_path / "*.csv", "no file"),
        (tmp_path, "Cannot read"),
        (pd.Series([1]), "Give a path"),
    ):
        with pytest.raises(AskAgainError, match=message):
            read_scored(source)


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda data: workbook([[[data.decode()]]])])
def test_the_size_limit_counts_decompressed_bytes(pack, save, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 20_000)
    with pytest.raises(AskAgainError, match="more than the limit"):
        read_scored(save(pack(b"model,y\n" + b"a,1\n" * 6000)))


@pytest.mark.parametrize("stray", ["x", None])
def test_a_far_off_cell_is_refused_unless_it_is_only_a_format(stray, tmp_path):
    path = tmp_path / "a.xlsx"
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["model", "y"])
        sheet.write_row("A2", ["m", 1])
        sheet.write("XFD1048576", stray, book.add_format({"bold": True}))
    if stray:
        with pytest.raises(AskAgainError, match="column XFD and row 1048576"):
            read_scored(path)
    else:
        assert read_scored(path).values.tolist() == [1]


def test_a_guessed_code_page_shows_what_it_made_of_an_accent(save):
    table = read_scored(save("brand,model,y\nMañana,m,1\n".encode("cp1252")))
    assert table.object.levels[0] in table.notes[0]
