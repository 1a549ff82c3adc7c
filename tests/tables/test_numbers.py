import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from askagain.errors import AskAgainError
from askagain.tables import read_scored
from askagain.tables.panel import PanelOptions, read_panel


def values(texts):
    return read_scored(pl.DataFrame({"model": "m", "y": texts})).values.tolist()


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["Yes", "no", "TRUE", " False ", "1"], [1, 0, 1, 0, 1]),
        (["0,125"], [0.125]),
        (["1.234"], [1.234]),
        (["0,5", "0.25", ",5", "1,5E-3"], [0.5, 0.25, 0.5, 0.0015]),
        (["7%", "12,5 %", "#3", "\u22120.5", "+2"], [0.07, 0.125, 3, -0.5, 2]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1,234", "0.5"], [1234, 0.5]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["1.234", "1.234,5"], [1234, 1234.5]),
        (["1\u202f234,5", "1'234.5"], [1234.5, 1234.5]),
        (["1000000000000,001", "1000000000000,002"], [1000000000000.001, 1000000000000.002]),
        (["", None, "NA", "NaN", "null", " n/a", "2"], [2]),
    ],
)
def test_spellings(texts, expected):
    assert values(texts) == expected


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), max_size=8), st.sampled_from(".,"))
def test_no_digit_is_lost(numbers, mark):
    numbers = [0.5, *numbers]
    assert values([repr(number).replace(".", mark) for number in numbers]) == numbers


@pytest.mark.parametrize("text", ["about 1", "1,2,3", "1.2.3", "1 2", "0x10", "1_000", "%", ".", "#DIV/0!"])
def test_text_is_named(text, save):
    with pytest.raises(AskAgainError, match="not a number") as raised:
        read_scored(save(f"model;y\nm;1\nm;{text}\n"))
    assert f"row 3, the column y holds {text!r}" in str(raised.value)


@pytest.mark.parametrize("column", [["1", "inf"], ["1,5", "1e999"], [1.0, float("-inf")]])
def test_infinity_is_refused(column):
    with pytest.raises(AskAgainError, match=r"row 1 \(counting from 0\), the column y"):
        values(column)


@pytest.mark.parametrize(
    "text",
    [
        'model,y\nm,"1,234"\nm,7\n',
        "model;y\n4.5;1,234\n",
        "model;y\nm;1.234\n",
        "model\ty\nm\t1.234\nm\t0,5\n",
    ],
)
def test_ambiguous_numbers(text, save):
    with pytest.raises(AskAgainError, match=r"row 2.*ambiguous.*thousands"):
        read_scored(save(text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("model,y\nm,1.234\n", 1.234),
        ("model;y;cost\nm;1,234;0,5\n", 1.234),
        ("model;y;cost\nm;1.234;0,5\n", 1234),
        ("model;y;cost\nm;1.234;0.5\n", 1.234),
    ],
)
def test_the_rest_of_the_file_settles_a_number(text, expected, save):
    assert read_scored(save(text)).values.tolist() == [expected]


@pytest.mark.parametrize("dtype", ["boolean", "Int64", "Float64", "object", "category", "float64[pyarrow]"])
def test_missing_values_in_pandas(dtype):
    table = read_scored(pd.DataFrame({"model": "m", "y": pd.Series([1, None, 0], dtype=dtype)}))
    assert (table.values.tolist(), table.left_out) == ([1, 0], {"empty_outcome": 1})


@pytest.mark.parametrize("content", ['successes,trials\n"1,020","2,000"\n', "successes;trials\n1.020;2.000\n"])
def test_a_count_is_no_fraction(save, content):
    metrics = read_panel(save(content), PanelOptions()).metrics
    assert (metrics.successes.tolist(), metrics.trials.tolist()) == ([1020], [2000])


def test_counts_that_may_have_three_decimals_are_ambiguous(save):
    with pytest.raises(AskAgainError, match="ambiguous"):
        read_panel(save("successes;trials\n3,000;10,000\n"), PanelOptions())
