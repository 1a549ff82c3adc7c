"""Dates and times as people and spreadsheets save them, in UTC."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, timedelta
from typing import NoReturn

import numpy as np
import polars as pl
from numpy.typing import NDArray

from askagain.errors import AskAgainError
from askagain.tables.codes import Indices
from askagain.tables.labels import fold, quoted
from askagain.tables.numbers import MISSING, refuse_rows
from askagain.tables.table import Table, text_series

_MONTHS = re.findall(r"\w+", "january february march april may june july august september october november december")
_FILLER = r"^(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?\b\.?|(?<=\d)(st|nd|rd|th)\b|\b(of|at)\b|,|^'"
_CLOCK = r"[ t,](\d\d?)(?::([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))? ?(?:([ap])\.?m\.?)?| ?([ap])\.?m\.?)"
_ZONE = r" ?(?:z|utc?|gmt|(?:utc|gmt)? ?([+-](?:1[0-4]|0?\d))(?::?([0-5]\d))?(?: [a-z]{3,5}| ?[(\[].*)?|([a-z]{2,5}))?"
# Hours east. EST, PST, CST, IST and BST each name several zones, and ET or PT change with the season.
_ZONES = {"cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9, "kst": 9, "edt": -4, "pdt": -7}
_EARLIEST, _LATEST = np.datetime64("1900", "us"), np.datetime64("2100", "us")
_PLAUSIBLE = (946_684_800, 2_524_608_000)  # the years 2000 to 2049: any other number is more likely no date at all
_WAY_OUT = "Write dates as 2026-01-05, and times as 2026-01-05T10:30+01:00."


def read_times(table: Table, column: int, rows: Indices) -> NDArray[np.datetime64]:
    """The moments on these rows, with NaT for an empty cell. A day, week or month is its first moment."""
    cells = table.cells(column)
    codes, times = cells.codes[rows], _iso_times(cells.texts)
    others = [code for code in np.flatnonzero(np.isnat(times)).tolist() if cells.texts[code]]
    if others:
        readings = _readings([cells.texts[code] for code in others])
        position = np.full(len(times), -1)
        position[others] = np.arange(len(others))
        rows, used = rows[position[codes] >= 0], position[codes][position[codes] >= 0]
        times[others] = _settle(readings, used, lambda bad, why: refuse_rows(table, column, rows[bad], why))
    return times[codes]


def read_span(text: str, option: str) -> tuple[np.datetime64, np.datetime64]:
    """The start of the day, week, month or instant, and the first moment after it."""

    def refuse(_: object, why: str) -> NoReturn:
        raise AskAgainError(f"{option} is {quoted(text)}, {why}")

    readings = _readings([text]).with_columns(missing=False)
    start = _settle(readings, np.zeros(1, np.intp), refuse)[0]
    return start, start + readings["length"].to_numpy()[0]


def _iso_times(texts: list[str]) -> NDArray[np.datetime64]:
    """The fast way for texts in the column's main ISO format. All others are NaT."""
    sample = max(texts[:100], key=len, default="")
    form = "%Y-%m-%d"
    if clock := re.fullmatch(r"[\d-]{10}([T ])\d\d:\d\d(:\d\d)?(\.\d+)?(Z|[+-][\d:]+)?( UTC)?", sample):
        pieces = (f"{clock[1]}%H:%M", ":%S", "%.f", "%#z", " UTC")
        form += "".join(piece for piece, found in zip(pieces, clock.groups(), strict=True) if found)
    times = (
        pl.Series(texts, dtype=pl.String).str.to_datetime(form, time_unit="us", strict=False, cache=False).to_numpy()
    )
    return np.where(
        (times >= _EARLIEST) & (times < _LATEST), times, np.datetime64("NaT", "us")
    )  # %Y takes 5 for a year


def _readings(texts: list[str]) -> pl.DataFrame:
    """Each text's moment with the day first and with the month first, null where it cannot be read so."""
    text = pl.col("text")
    tidied = text.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s{2,}|[^\S ]", " ").str.strip_chars()
    tidied = tidied.str.replace(r"^(\d+) ?[年년] ?(\d+) ?[月월] ?(\d+) ?[日일]", "$1-$2-$3")
    tidied = tidied.str.replace(r"^(\d{8})t?(\d\d)(\d\d)(\d\d)", "$1 $2:$3:$4")
    tidied = tidied.str.replace(r"^([a-z ]+ \d\d?)( \d\d:.*) (\d{4})$", "$1 $3$2")  # C and the shell put the year last
    names = ["day", "hour", "minute", "second", "half", "bare_half", "zone_hours", "zone_minutes", "zone"]
    parts = text.str.extract_groups(f"^(.+?){_CLOCK}{_ZONE}$").struct.rename_fields(names).struct.unnest()
    frame = pl.DataFrame({"text": text_series(texts)}).select(tidied).with_columns(parts)
    frame = frame.with_columns(pl.col("day").fill_null(text), pl.col("half").fill_null(pl.col("bare_half")))

    hour, half, zone_hours = _number("hour"), pl.col("half"), pl.col("zone_hours")
    hour = pl.when(half.is_null() & (hour < 24)).then(hour).when(hour <= 12).then(hour % 12 + 12 * (half == "p"))
    east = _number("zone_hours") * 60 + _number("zone_minutes") * (1 - 2 * zone_hours.str.starts_with("-"))
    east = east.fill_null(pl.col("zone").replace_strict(_ZONES, default=0) * 60)
    seconds = (hour * 60 + _number("minute") - east) * 60
    clock = pl.duration(microseconds=seconds * 10**6 + (_number("second") * 1e6 + 1e-4).floor())

    number = _number("text")
    serial = ((number - 25_569) * 86_400).round()  # Excel saves five decimals, which just hold the second
    counts = [pl.when(count.is_between(*_PLAUSIBLE)).then(count) for count in (serial, number, number / 1000)]
    # 2026010510 may be ten o'clock on a day, or a Unix time in 2034.
    is_count = text.str.contains(r"^\d+([.,]\d+)?$") & ~text.str.contains(r"^20\d\d[01]\d[0-3]\d[0-2]\d$")
    counted = pl.when(is_count).then((pl.coalesce(counts) * 1e6).round().cast(pl.Int64).cast(pl.Datetime("us")))
    frame = frame.with_columns(counted=counted)

    days = frame.filter(pl.col("counted").is_null())["day"].unique()  # few, however many timestamps there are
    spans = [(day, *_span(fold(day))) for day in days]
    schema = pl.Schema({"day": pl.String, "day_first": pl.Date, "month_first": pl.Date, "days": pl.Int64})
    frame = frame.join(pl.DataFrame(spans, schema, orient="row"), "day", "left", maintain_order="left")
    whole_days = pl.when(pl.col("hour").is_null()).then(pl.col("days").fill_null(text.str.contains(r"^\d{5}$")))
    return frame.select(
        (pl.col("day_first", "month_first").cast(pl.Datetime("us")) + clock).fill_null(pl.col("counted")),
        length=pl.duration(days=whole_days.fill_null(0)).clip(timedelta(microseconds=1)),
        missing=text.is_in([*MISSING, "nat"]),
        unknown_zone=~pl.col("zone").is_in(_ZONES).fill_null(True),
    )


def _number(name: str) -> pl.Expr:
    return pl.col(name).str.replace(",", ".", literal=True).cast(pl.Float64, strict=False).fill_null(0)


def _span(text: str) -> tuple[date | None, date | None, int]:
    """The first day with the day first and with the month first, and the number of days covered."""
    text = re.sub(_FILLER, " ", text).strip()
    if week := re.fullmatch(r"((?:19|20)\d\d)[- ]?w(\d\d?)(?:-?([1-7]))?", text):
        with suppress(ValueError):
            first = date.fromisocalendar(int(week[1]), int(week[2]), int(week[3] or 1))
            return first, first, 1 if week[3] else 7
    # Two digits are no year after a dash: 26-01-05 is as often written year first.
    if found := re.fullmatch(r"(\d\d?)[/-](\d\d?)(?:/|-(?=\d{4}))(\d+)", text):
        return _date(found[3], found[2], found[1]), _date(found[3], found[1], found[2]), 1
    year = month = day = ""
    if found := re.fullmatch(r"(\d\d?)\. ?(\d\d?)\. ?(\d+)\.?", text):
        day, month, year = found.groups()
    elif found := re.fullmatch(r"(\d{4})(?:[-/.] ?(\d\d?)[-/.] ?(\d\d?)\.?|(\d\d)(\d\d)|[-/](\d\d))", text):
        year, month, day = [*filter(None, found.groups()), ""][:3]
    elif found := re.fullmatch(r"([\d ./-]*)([a-z]{3,})([\d ./-]*)", text):
        month = next((str(at) for at, name in enumerate(_MONTHS, 1) if name.startswith(found[2])), "")
        numbers = sorted(re.findall(r"\d+", f"{found[1]} {found[3]}"), key=lambda number: len(number) == 4)
        is_range = re.search(r"(^| )\d\d? ?- ?\d\d( |$)", text)  # Jan 12-18 is not in 2018
        if (len(numbers) == 2 and not is_range) or [len(number) for number in numbers] == [4]:
            day, year = ["", *numbers][-2:]
    start = _date(year, month, day or "1")
    return start, start, 1 if day or not start else ((start + timedelta(31)).replace(day=1) - start).days


def _date(year: str, month: str, day: str) -> date | None:
    if len(year) == 2:
        year = ("20" if year < "69" else "19") + year
    with suppress(ValueError, OverflowError):
        return date(int(year), int(month), int(day)) if 1900 <= int(year) < 2100 else None
    return None


def _settle(
    readings: pl.DataFrame, used: Indices, refuse: Callable[[NDArray[np.bool_], str], NoReturn]
) -> NDArray[np.datetime64]:
    """One moment a text. 1/5/2026 has two readings, so the rest of the column has to decide."""
    day_first, month_first = readings["day_first"].to_numpy(), readings["month_first"].to_numpy()
    no_day_first, no_month_first = np.isnat(day_first), np.isnat(month_first)
    if (bad := (no_day_first & no_month_first & ~readings["missing"].to_numpy())[used]).any():
        refuse(bad, f"which is not a date. {_WAY_OUT}")
    if (bad := readings["unknown_zone"].to_numpy()[used]).any():
        refuse(bad, f"whose time zone is not UTC or an offset, and may differ by country or season. {_WAY_OUT}")
    proofs = np.array([no_month_first & ~no_day_first, no_day_first & ~no_month_first])
    # Rows that were left out can settle the order, but cannot contradict the kept ones.
    votes = proofs[:, used].sum(axis=1)
    by_day, by_month = (votes if votes.any() else proofs.sum(axis=1)) > 0
    if votes.all():
        rarer = int(votes.argmin())
        this, other = ("month", "day") if rarer else ("day", "month")
        refuse(proofs[rarer, used], f"which has the {this} first, while other rows have the {other} first. {_WAY_OUT}")
    if by_day == by_month and (bad := ((day_first < month_first) | (day_first > month_first))[used]).any():
        refuse(bad, f"which is ambiguous: nothing settles whether the day or the month comes first. {_WAY_OUT}")
    return month_first if by_month else day_first
