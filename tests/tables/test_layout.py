"""Titles, gaps, ragged rows and quotes in delimited files."""

import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from askagain.errors import AskAgainError
from askagain.tables import read_scored
from askagain.tables.delimited import read_delimited


@pytest.mark.parametrize(
    "text",
    [
        "Study, spring\nExported,2026-01-01\n\nbrand,model,y\nA,m,1\nB,n,2\n",
        "sep=;\nbrand;model;y\nA;m;1\nB;n;2",
        ",,,\n,Study,,\n,brand,model,y\n,A,m,1\n,,,\n,B,n,2\n",
        "brand,model,y\n\nA,m,1\n  \nB,n,2\n\nSource: us\n",
        "brand,model,y\nA,m,1\nB,n,2\nTotal,,3\n",
        "brand,model,y\nA,m,1\n\ufeffbrand,model,y\nB,n,2\n",
        ",brand,model,y\n0,A,m,1\n1,B,n,2\n",
        "brand,model,y\nA,m,1,\nB,n,2,\n",
        "brand,model,y,\nA,m,1,\nB,n,2,\n",
        ' Brand , "MODEL", y\n A , "m", 1\nB\xa0,n,2 \n',
        "brand,model,y,note\nA,m,1\nB,n,2\n",
        'brand,model,y,note\nA,m,1,5" wide\nB,n,2,6" wide\n',
    ],
)
def test_layouts(text, save, rows_of):
    assert rows_of(read_scored(save(text))) == [("A", "m", 1), ("B", "n", 2)]


def test_a_header_without_known_names_is_found_below_a_title(save, rows_of):
    path = save("Exam,2026\n,person,item,points\n0,brand,i,1\n1,q,j,2\n")
    assert rows_of(read_scored(path, object="person", facets="item")) == [("brand", "i", 1), ("q", "j", 2)]


def test_total_can_be_a_brand(save):
    assert len(read_scored(save("brand,prompt,y\nTotal,1,1\nShell,1,0\nTotal,2,1\n")).values) == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("brand,model,y\nA,m,1\nB,n,0,5\n", "3 cells but row 3 has 4"),
        ("brand,model,y\nA,m,0,5\nB,n,0,5\n", "3 cells but row 2 has 4"),
        ("brand,model,y,note\nA,m,1,\nB,n,0,5,\n", "4 cells but row 3 has 5"),
        ("brand,model,y,note\nA,m,1,,\nB,n,0,5,,\n", "4 cells but row 3 has 6"),
        ("brand,model,y,rank\nA,m,1,2\nB,1,2\n", "4 cells but row 3 has 3"),
        ("brand,model,y,rank,\nA,m,1,2,\nB,1,2,\n", "5 cells but row 3 has 4"),
        ('brand,model,y\nA,m,1\nB,"n,2\nC,n,3\n', "line 3 has a quote that is not closed"),
        ('brand,model,y\nA,"m,1\nB,"n",2\n', "line 2 has a quote that is not closed"),
        ("Title\n\nbrand,model,y\nA,m,1\n\nB,,2\n", "model is empty in row 6"),
        ('model,text,y\nm,"a\nb\nc",1\nm,d,x\n', r"row 3 \(line 5\), the column y holds 'x'"),
    ],
)
def test_damaged_rows_are_named(text, message, save):
    with pytest.raises(AskAgainError, match=message):
        read_scored(save(text))


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ('model,y,note\nm,1,"a\nn,2,b\nn,3,c"\n', "row 2 runs over lines"),
        ("model,y,note\nm,1\nn,2\nn,3,c\n", "2 rows have fewer cells"),
        ("Title\nmodel,y\nm,1\n", "The header is row 2"),
    ],
)
def test_doubtful_layouts_get_a_note(text, note, save):
    assert note in read_scored(save(text)).notes[0]


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(
    cells=st.lists(st.lists(st.text('a1,;\t"\n é', max_size=5), min_size=2, max_size=2), min_size=1, max_size=5),
    separator=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    title=st.sampled_from(["", "Title\n"]),
)
def test_whatever_a_csv_writer_writes_comes_back(cells, separator, quoting, title):
    rows = [["m", *(cell.strip() for cell in row)] for row in cells]
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([["model", "text", "y"], *rows])
    table = read_delimited(title + text.getvalue())
    assert [[table.text(row, column) for column in range(3)] for row in range(table.height)] == rows


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.text('a1,,"\n ', max_size=25))
def test_any_text_is_refused_or_keeps_every_character(body):
    try:
        table = read_delimited("model,y\n" + body)
    except AskAgainError:
        return
    kept = "".join(table.text(row, at) for row in range(table.height) for at in range(len(table.names)))
    assert table.notes or (kept.count("a"), kept.count("1")) == (body.count("a"), body.count("1"))
