"""What was found, as a scored table: a row for each answer and brand."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import polars as pl

from askagain.errors import AskAgainError
from askagain.scoring.brands import Brand
from askagain.scoring.found import PAIR, Found
from askagain.tables.answers import Answers
from askagain.tables.codes import Indices
from askagain.tables.roles import PANEL_ROLES, is_row_number, normalise, role_of
from askagain.tables.selection import is_blank
from askagain.tables.table import PolarsTable, Table
from askagain.tables.views import Borrowed, View

MOST_ROWS = 20_000_000  # in memory at once
_ROWS_AT_ONCE = 250_000
# The roles of the columns that are written here, and of those that would be read in their place.
WRITTEN = (
    *("answer", "status", "text", "citations", "fingerprint", "brand", "mentioned", "rank", "sentiment", "prompted"),
    *("successes", "trials", "visibility", "in_topic"),
)
_OWN_CITATIONS = "own_citations"
_OPTIONAL = ("language", "country")


class Rows:
    """Without brands, a row for each answer."""

    def __init__(self, answers: Answers, brands: Sequence[Brand], found: Found) -> None:
        self.answers, self.brands, self.found = answers, brands, found
        self._width = max(len(brands), 1)
        self.height = len(answers.rows) * self._width

    @property
    def has_sentiment(self) -> bool:
        return "sentiment" in self.found.mentions.columns

    @property
    def is_asked_by_brand(self) -> bool:
        """Whether the table has a brand for each answer, and most prompts name one."""
        prompted = self.found.prompted
        return self.answers.one_brand_each and prompted is not None and 2 * prompted.height > len(self.answers.rows)

    def frames(self) -> Iterator[pl.DataFrame]:
        """The table, some answers at a time."""
        carried = pl.DataFrame([self._carried_values(header, at) for header, at in self._carried])
        first, last = self._of_answers.select("answer"), self._of_answers.drop("answer")
        step = max(_ROWS_AT_ONCE // self._width, 1)
        for start in range(0, len(self.answers.rows), step):
            answer = np.arange(start, min(start + step, len(self.answers.rows))).repeat(self._width)
            parts = [
                first[answer],
                carried[answer] if carried.width else carried,
                self.of_pairs(start, start + step),
                last[answer],
            ]
            yield pl.DataFrame([column for part in parts for column in part])

    def view(self, only_prompted: bool = False) -> Table:
        self.check_height(MOST_ROWS, "hold in memory")
        table, pairs = self.answers.kept.table, self.of_pairs(0, len(self.answers.rows))
        pair = np.flatnonzero(pairs["prompt_names_brand"]) if only_prompted else np.arange(self.height)
        answer = pair // self._width
        rows = self.answers.rows[answer]

        def borrowed(frame: pl.DataFrame, chosen: Indices) -> list[Borrowed]:
            own = PolarsTable(frame)
            return [Borrowed(name, own, at, chosen) for at, name in enumerate(frame.columns)]

        # A store has every column, whether or not its study uses it.
        unused = [
            at for at, name in enumerate(table.names) if table.batches and name in _OPTIONAL and is_blank(table, at)
        ]
        columns = [Borrowed(header, table, at, rows) for header, at in self._carried if at not in unused]
        columns += borrowed(self._of_answers, answer) + borrowed(pairs, pair)
        view = View(columns, lambda row: table.place(int(rows[row])), self.answers.notes, table.separator)
        view.batches = table.batches
        return view

    def check_height(self, most: int, what: str) -> None:
        if self.height > most:
            raise AskAgainError(
                f"{len(self.answers.rows):,} answers x {self._width:,} brands are more than the {most:,} rows that "
                f"askagain will {what}. Choose fewer brands or answers, or write them with `score --out FILE.parquet`."
            )

    def of_pairs(self, start: int, stop: int) -> pl.DataFrame:
        """The columns that differ by brand, for these answers."""
        if not self.brands:
            return pl.DataFrame()
        succeeded, width = self.answers.succeeded[start:stop], self._width

        def spread(pairs: pl.DataFrame, values: pl.Expr, elsewhere: int | None) -> pl.Series:
            pairs = pairs.filter(pl.col("answer").is_between(start, stop, "left"))
            at = (pairs["answer"].to_numpy().astype(np.intp) - start) * width + pairs["brand"].to_numpy()
            own = pairs.with_columns(values).get_column(values.meta.output_name())
            return (
                pl.repeat(elsewhere, len(succeeded) * width, dtype=own.dtype, eager=True)
                .scatter(at, own)
                .alias(own.name)
            )

        found, failed = self.found, np.flatnonzero(~succeeded.repeat(width))
        columns = [
            pl.Series("brand", [brand.name for brand in self.brands]).gather(np.tile(np.arange(width), len(succeeded))),
            spread(found.mentions, pl.lit(1, pl.Int8).alias("mentioned"), 0).scatter(failed, None),
            *(
                spread(found.mentions, pl.col(name), 0 if name == "recommended" else None).scatter(failed, None)
                for name in found.mentions.columns
                if name not in PAIR
            ),
        ]
        if any(brand.domains for brand in self.brands):
            own = found.citations.drop_nulls("brand").group_by(PAIR).len(_OWN_CITATIONS)
            columns.append(spread(own, pl.col(_OWN_CITATIONS), 0).scatter(failed, None))
        if found.prompted is not None:
            columns.append(spread(found.prompted, pl.lit(1, pl.Int8).alias("prompt_names_brand"), 0))
        if found.topics is not None:
            columns.append(
                pl.Series("in_topic", found.topics.members[found.topics.of_answer[start:stop]].ravel(), pl.Int8)
            )
        return pl.DataFrame(columns)

    @cached_property
    def _of_answers(self) -> pl.DataFrame:
        answers, citations = self.answers, self.found.citations
        frame = pl.DataFrame({"answer": answers.ids, "status": answers.status, "text_hash": answers.fingerprints})
        if citations.is_empty():
            return frame
        lists = citations.group_by("answer").agg(citations=pl.coalesce("url", "domain").str.join(" "))
        return frame.with_columns(
            citations=pl.repeat(None, frame.height, dtype=pl.String, eager=True).scatter(
                lists["answer"], lists["citations"]
            )
        )

    @cached_property
    def _carried(self) -> list[tuple[str, int]]:
        """The table's other columns, with their headers. One that differs within an answer was about its brands."""
        answers = self.answers
        table, columns = answers.kept.table, answers.kept.columns
        used = {
            answers.text,
            *columns.having("citations", "fingerprint"),
            columns.best("answer"),
            columns.best("status"),
        }
        carried: dict[str, int] = {}
        for at, name in enumerate(table.names):
            if at in used or (columns.roles[at] is None and is_row_number(table.headers[at]) and name.lower() != "id"):
                continue
            if len(answers.rows) < len(answers.answer):
                codes = table.cells(at).codes
                if (
                    columns.roles[at] in (None, "score", *WRITTEN)
                    and (codes[answers.kept.rows] != codes[answers.rows][answers.answer]).any()
                ):
                    continue
            if role_of(name, PANEL_ROLES) in WRITTEN or normalise(name) == normalise(_OWN_CITATIONS):
                name = f"input_{name}"
            while name in carried:
                name += "_"
            carried[name] = at
        return list(carried.items())

    def _carried_values(self, header: str, column: int) -> pl.Series:
        values = self.answers.kept.table.values(column, self.answers.rows)
        if isinstance(values, pl.Series) and values.dtype not in (pl.String, pl.Object):
            return values.alias(header)
        texts = pl.Series(header, self.answers.labels(column), pl.String).replace("", None)
        is_count = texts.str.contains(r"^(0|-?[1-9][0-9]{0,14})$").all() and texts.null_count() < len(texts)
        return texts.cast(pl.Int64) if is_count else texts
