from datetime import UTC, date, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from askagain.errors import AskAgainError
from askagain.tables.dates import read_span, read_times
from askagain.tables.sources import read_table

DAY = datetime(2026, 1, 5)
MOMENT = datetime(2026, 1, 5, 14, 30)
SPELLINGS = {
    DAY: "2026-01-05|2026/1/5|2026.01.05|20260105|5.1.2026|05.01.26|5. 1. 2026|5 Jan 2026|January 5, 2026|05-Jan-26"
    "|05JAN2026|2026 jan 5|Monday, 5th of January 2026|Jan. 5th, 2026|2026-W02|2026W021|46027| 2026-01-05\xa0"
    "|5  Jan\t2026|2026-01-05 12:00 AM|\u200e5.1.2026|2026年1月5日|2026년 1월 5일",
    MOMENT: "2026-01-05T14:30|2026-01-05 14:30:00|2026-01-05T14:30:00.000Z|2026-01-05 14:30:00 UTC|20260105T143000Z"
    "|2026-01-05T20:00+05:30|2026-01-05 11:00:00 -0330|2026-01-05 15:30:00+01|2026-01-06T00:30:00+10:00"
    "|2026-01-05 15:30 GMT+1|2026-01-05 20:00 UTC+5:30|2026-01-05 15:30:00 +0100 CET|5.1.2026, 14:30"
    "|2026-01-05 15:30 CET|2026-01-05 23:30:00 JST|2026-01-05 10:30 AM EDT|2026-01-05T15:30+01:00[Europe/Paris]"
    "|Mon, 05 Jan 2026 14:30:00 GMT|Mon Jan  5 14:30:00 2026|January 5, 2026 at 2:30\u202fp.m.|5 Jan 2026 2:30PM"
    "|Mon Jan 05 2026 15:30:00 GMT+0100 (Central European Standard Time)|46027.60417|46027,6041666667"
    "|1767623400|1767623400000",
    datetime(2026, 1, 5, 12): "5 Jan 2026 12 pm|2026-01-05 12:00 PM",
    datetime(2026, 1, 5, 14, 30, 0, 123456): "2026-01-05T14:30:00.123456789|5.1.2026 14:30:00,123456|1767623400.123456",
    datetime(2026, 9, 1): "2026-09|Sept 2026|1 September 2026",
}


def times_of(source, rows=None):
    table = read_table(source)
    times = read_times(table, 0, np.arange(table.height) if rows is None else np.array(rows, np.intp))
    assert times.dtype == np.dtype("datetime64[us]")
    return times.tolist()


def times(texts, rows=None):
    return times_of(pl.DataFrame({"when": texts}), rows)


@pytest.mark.parametrize(("expected", "text"), [(at, text) for at in SPELLINGS for text in SPELLINGS[at].split("|")])
def test_spellings(expected, text):
    assert times([text]) == [expected]
    assert read_span(text, "--from")[0].item() == expected


def test_a_mixture_of_spellings():
    expected, texts = zip(*[(at, text) for at in SPELLINGS for text in SPELLINGS[at].split("|")], strict=True)
    assert times(texts) == list(expected)


def test_empty_cells():
    assert times(["", None, " ", "NA", "NaT", "2026-01-05"]) == [None] * 5 + [DAY]
    assert times([None]) == [None]
    assert times(["soon"], rows=[]) == []


@pytest.mark.parametrize(
    "text",
    [
        *["1", "52", "2026", "202601", "2026.1", "99999", "2026010510", "1.76762E+09", "inf", "9" * 400, "week 3"],
        *["2026-02-30", "2025-W53", "13/13/2026", "1.13.2026", "26-01-05", "5 Jan", "Jan-26", "5 Janet 2026"],
        *["10:30", "2026-01-05 25:00", "2026-01-05 10:61", "2026-01-05 14:00 AM", "0001-01-01", "5.1.202"],
        *["46027 10:00", "2026-01-05 10", "2026-01-05 to 2026-01-06", "2026-01-05T10:00:00+25:00", "Jan 12-18"],
    ],
)
def test_what_is_not_a_date(text):
    with pytest.raises(AskAgainError, match=r"row 0 .* when holds .* not a date\. Write dates as 2026-01-05"):
        times([text])
    with pytest.raises(AskAgainError, match=r"--from is .* not a date"):
        read_span(text, "--from")


@pytest.mark.parametrize("zone", ["CST", "IST", "EST"])
def test_a_zone_abbreviation_is_not_guessed(zone):
    with pytest.raises(AskAgainError, match="time zone"):
        times([f"2026-01-05 10:00:00 {zone}"])


def test_the_column_settles_the_order():
    assert times(["5/1/2026", "13/1/2026"]) == [DAY, datetime(2026, 1, 13)]
    assert times(["1-5-2026 2:30 PM", "1/13/26", "5.1.2026"]) == [MOMENT, datetime(2026, 1, 13), DAY]
    assert times(["5/5/2026"]) == [datetime(2026, 5, 5)]


@pytest.mark.parametrize("other", ["2/5/2026", "13.1.2026", "2026-01-13", "13 Jan 2026"])
def test_an_unsettled_order(other):
    with pytest.raises(AskAgainError, match=r"row 1 .* when holds '1/5/2026', which is ambiguous.* 2026-01-05"):
        times(["2026-01-01", "1/5/2026", other])


def test_a_contradiction_names_the_odd_row():
    with pytest.raises(AskAgainError, match=r"row 2 .* '1/15/2026', which has the month first"):
        times(["13/1/2026", "14/1/2026", "1/15/2026"])


def test_other_rows_settle_the_order_but_cause_no_error():
    assert times(["soon", "13/1/2026", "5/1/2026", "2026-01-05 10:00 CST"], rows=[2]) == [DAY]
    texts = ["1/13/2026", "13/1/2026", "5/1/2026"]
    assert times(texts, rows=[2, 1]) == [DAY, datetime(2026, 1, 13)]
    with pytest.raises(AskAgainError, match="ambiguous"):
        times(texts, rows=[2])


@pytest.mark.parametrize(
    ("text", "start", "length"),
    [
        ("2026-01-05", DAY, timedelta(1)),
        ("1/13/2026", datetime(2026, 1, 13), timedelta(1)),
        ("46027", DAY, timedelta(1)),
        ("2026-W02-1", DAY, timedelta(1)),
        ("2026-W05", datetime.fromisocalendar(2026, 5, 1), timedelta(7)),
        ("2028-02", datetime(2028, 2, 1), timedelta(29)),
        ("December 2026", datetime(2026, 12, 1), timedelta(31)),
        ("2026-01-05T00:00", DAY, timedelta(microseconds=1)),
        ("1767623400", MOMENT, timedelta(microseconds=1)),
    ],
)
def test_spans(text, start, length):
    assert [end.item() for end in read_span(text, "--from")] == [start, start + length]


@pytest.mark.parametrize(("text", "cause"), [("", "not a date"), ("NA", "not a date"), ("1/5/2026", "ambiguous")])
def test_an_option_needs_one_clear_date(text, cause):
    with pytest.raises(AskAgainError, match=f"--to is '{text}', which is {cause}"):
        read_span(text, "--to")


@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(
    st.lists(st.datetimes(datetime(2001, 1, 1), datetime(2032, 1, 1)), max_size=5),
    st.integers(-48, 56).map(lambda quarters: timezone(timedelta(minutes=15 * quarters))),
)
def test_what_strftime_writes_is_read_back(moments, zone):
    moments = [datetime(2026, 1, 25), *moments]
    local = [moment.replace(tzinfo=UTC).astimezone(zone) for moment in moments]
    for form in ("%Y-%m-%dT%H:%M:%S.%f%z", "%d/%m/%Y %T.%f %z", "%m/%d/%y %I:%M:%S.%f %p %z", "%a, %d %B %Y %T.%f %z"):
        texts = [moment.strftime(form) for moment in [*local, local[0] + timedelta(1)]]
        assert times(texts)[:-1] == moments


@pytest.mark.parametrize("frame", [pl.DataFrame, pd.DataFrame, pa.table])
@pytest.mark.parametrize("zone", ["UTC", "Europe/Warsaw", "America/St_Johns"])
def test_data_frames(frame, zone):
    moments = [DAY, MOMENT, datetime(2026, 7, 1, 1, 2, 3, 456)]
    aware = [moment.replace(tzinfo=UTC).astimezone(ZoneInfo(zone)) for moment in moments]
    assert times_of(frame({"when": [*aware, None]})) == [*moments, None]
    assert times_of(frame({"when": [*moments, None]})) == [*moments, None]
    assert times_of(frame({"when": [date(2026, 1, 5), None]})) == [DAY, None]
    assert times_of(frame({"when": [1767623400, None]})) == [MOMENT, None]


def test_csv(save):
    path = save("date;model;score\n05.01.2026;a;1\n05.01.2026 14:30;a;0\n;a;1\nsoon;a;1\n")
    assert times_of(path, rows=[0, 1, 2]) == [DAY, MOMENT, None]
    with pytest.raises(AskAgainError, match="In row 5, the column date holds 'soon'"):
        times_of(path)


@pytest.mark.parametrize("shown_as", ["m/d/yy h:mm", "General"])
def test_excel(tmp_path, shown_as):
    moments = [DAY, MOMENT, datetime(2026, 3, 4, 23, 59, 59)]
    with xlsxwriter.Workbook(tmp_path / "table.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["date", *moments], book.add_format({"num_format": shown_as}))
        sheet.write_column(0, 1, ["score", 1, 0, 1])
    assert times_of(tmp_path / "table.xlsx") == moments
