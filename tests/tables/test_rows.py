"""Which rows are kept, and which belong to one answer."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from askagain.errors import AskAgainError
from askagain.tables import read_scored
from askagain.tables.codes import combine, group_hashes

REAL = Path(__file__).parents[3] / "shared/data/project-tools/scored.csv"
FILTERED = "language,model,y\nno,a,0\nen,a,1\npl,b,2\nNO,b,3\n"


@pytest.mark.parametrize(
    "flags",
    [[True, False], [1, 0], [1.0, None], ["TRUE", "FALSE"], ["yes", "no"], ["1.0", ""], ["True", "NA"]],
)
@pytest.mark.parametrize("where", ["is_stability=true", "Is Stability=1", {"is_stability": True}])
def test_true_in_any_spelling(flags, where):
    table = read_scored(pl.DataFrame({"model": "m", "is_stability": flags, "y": [5, 6]}), where=where)
    assert (table.values.tolist(), table.left_out, table.rows_read) == ([5], {"filtered": 1}, 2)


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("language=no", [0, 3]),
        (["lang=en", "language= PL"], [1, 2]),
        ({"language": ["no", "pl"], "engine": "b"}, [2, 3]),
        ({"y": 2.0}, [2]),
    ],
)
def test_where(where, expected, save):
    table = read_scored(save(FILTERED), where=where)
    assert table.values.tolist() == expected
    assert all(set(facet.codes) == set(range(len(facet.levels))) for facet in table.facets)


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("language=false", "no row has 'false' in language"),
        (["model=a", "model=c"], "Choose from: a, b"),
        (["language=en", "model=b"], "No row meets every --where.*Choose from: a"),
    ],
)
def test_a_filter_that_matches_nothing(where, message, save):
    with pytest.raises(AskAgainError, match=message):
        read_scored(save(FILTERED), where=where)


def test_failures_go_before_labels_numbers_and_keys_are_checked(save):
    text = "model,run,status,y\nm,1,timeout,oops\nm,1,OK,1\n,2,odd,0\nm,2,,0\nm,2,ok,\nm,2,Success,2\n"
    table = read_scored(save(text))
    assert (table.values.tolist(), table.left_out) == ([1, 2], {"failed": 3, "empty_outcome": 1})


def test_a_status_about_something_else_is_an_ordinary_column(save):
    assert read_scored(save("model,status,y\nm,leader,1\nm,niche,2\n")).left_out == {}


def test_an_unknown_word_for_success_has_a_way_out(save):
    path = save("model,status,y\nm,splendid,1\nm,error,2\n")
    with pytest.raises(AskAgainError, match="--column status="):
        read_scored(path)
    assert read_scored(path, column="status=", where="status=splendid").values.tolist() == [1]


def test_identical_rows_count_once_only_with_a_repeat_column(save):
    table = read_scored(save("model,run,y\nm,1,1\nm,2,1\nM ,1,1.0\n"))
    assert (table.values.tolist(), table.left_out) == ([1, 1], {"duplicate": 1})
    assert "row 4 repeats row 2" in table.notes[-1]
    assert read_scored(save("model,y\nm,1\nm,1\n")).values.tolist() == [1, 1]


def test_unchosen_facets_are_part_of_the_key(save):
    path = save("brand,model,language,run,y\nA,m,en,1,1\nA,m,pl,1,1\nB,m,pl,1,1\n")
    assert read_scored(path, object="model", facets="language").left_out == {}
    assert read_scored(path, facets="model").left_out == {}


def test_rows_that_share_a_key_but_differ(save):
    path = save("model,run,tier,y\nm,1,free,1\nm,2,free,1\nm,1,paid,1\n")
    with pytest.raises(AskAgainError, match=r"row 2 and row 4 .*model='m', run='1'.*Add tier to --facets"):
        read_scored(path)
    assert len(read_scored(path, facets="model,tier").values) == 3
    path = save("model,date,y\nm,May 1,1\nm,May 1,0\n")
    with pytest.raises(AskAgainError, match=r"differ in y.*--column time="):
        read_scored(path)
    assert len(read_scored(path, column="time=").values) == 2


def test_answers_headed_answer_are_not_ids(save):
    assert read_scored(save("model,answer,y\n" + "m,I do not know this brand,0\n" * 2)).left_out == {}


@pytest.mark.parametrize("cell", ["prompt", "model", "persona"])
def test_answer_ids_may_restart_in_a_cell_and_keep_their_case(cell):
    rows = [(id, brand, level, 1) for level in "pq" for id in "Xx" for brand in "AB"]
    frame = pl.DataFrame(rows, ["Response ID", "brand", cell, "y"], orient="row")
    answer, reversed_answer = read_scored(frame).answer, read_scored(frame.reverse()).answer
    assert answer.name == "Response ID"
    assert answer.codes.tolist() == reversed_answer.codes[::-1].tolist() == [0, 0, 2, 2, 1, 1, 3, 3]


def test_an_answer_for_each_brand_is_not_shared(save):
    assert read_scored(save("answer,brand,model,y\n1,A,m,1\n2,B,m,1\n")).answer is None
    assert read_scored(save("run,brand,model,y\n1,A,m,1\n1,B,m,1\n")).answer is None


def test_declared_shared_answers(save):
    by_run = read_scored(save("run,brand,model,y\n2,A,m,1\n1,A,m,1\n1,B,m,1\n1,B,n,1\n"), shared_answers=True)
    assert (by_run.answer.name, by_run.answer.codes.tolist()) == ("answer", [1, 0, 0, 2])
    by_order = read_scored(save("brand,model,y\nA,m,\nA,m,1\nB,m,1\nB,m,1\n"), shared_answers=True)
    assert by_order.answer.codes.tolist() == [1, 0, 1]


@pytest.mark.skipif(not REAL.exists(), reason="the reference data in ../shared/data is absent")
def test_real_scored_answers():
    table = read_scored(REAL)
    assert (table.outcome, len(table.values), table.left_out) == ("mentioned", 792, {"empty_outcome": 8})
    assert [labels.name for labels in (table.object, *table.facets)] == ["brand", "model", "prompt_id"]
    assert len(set(table.answer.codes)) == 198


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(*[st.sampled_from([0, 1, 5, 2**30])] * 4), min_size=1, max_size=40))
def test_combined_codes_rank_the_rows_without_overflow(rows):
    ranked = sorted(set(rows))
    assert combine(np.array(rows).T).tolist() == [ranked.index(row) for row in rows]


def test_hashes_that_share_a_slot_stay_apart():
    hashes = np.random.default_rng(1).integers(0, 50, 500).astype(np.uint64) << np.uint64(58)
    codes, examples = group_hashes(hashes)
    assert (hashes[examples][codes] == hashes).all()
    assert len(examples) == len(set(hashes))
