"""The result of `score`."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from askagain.api.serialise import as_json
from askagain.reporting import scores as report
from askagain.reporting.blocks import Block, Charted, Charts
from askagain.scoring.audit import AuditResult
from askagain.scoring.found import PAIR
from askagain.scoring.rows import MOST_ROWS, Rows
from askagain.tables.answers import OK

_MOST_JSON_ROWS = 5_000_000


@dataclass(frozen=True, repr=False)
class ScoredAnswers(Charted):
    """Its tables are polars data frames. The other commands take it as they take a scored table."""

    notes: tuple[str, ...]
    _rows: Rows = field(compare=False)
    _whole_audit: bool

    @cached_property
    def table(self) -> pl.DataFrame:
        """A row for every answer and brand, with the answer's other columns. This is what `out` writes."""
        self._rows.check_height(MOST_ROWS, "hold in memory")
        return pl.concat(self._rows.frames())

    @property
    def matches(self) -> pl.DataFrame:
        """Every mention: `text[start:end]` of its answer is the name as written."""
        return self._named(self._rows.found.matches)

    @property
    def citations(self) -> pl.DataFrame:
        """`own` is the brand whose site is cited, if any."""
        found = self._named(self._rows.found.citations).rename({"brand": "own"})
        return found.with_columns(pl.col("url").fill_null("https://" + pl.col("domain")))

    @property
    def audit(self) -> AuditResult:
        return self._rows.found.audit

    @property
    def failed(self) -> dict[str, int]:
        """The answers that are missing, by status."""
        status = self._rows.answers.status
        return dict(status.filter(status != OK).alias("status").value_counts().sort("status").iter_rows())

    @cached_property
    def summary(self) -> pl.DataFrame:
        """For each brand. Visibility and rank leave out the answers whose prompt names it, and other markets."""
        found, succeeded = self._rows.found, self._rows.answers.succeeded
        prompted = found.mentions.select(PAIR).clear() if found.prompted is None else found.prompted
        prompted = prompted.filter(succeeded[prompted["answer"].to_numpy()])
        counted, asked = found.mentions, np.full(len(self._rows.brands), succeeded.sum())
        if (topics := found.topics) is not None:
            # A brand that competes nowhere was never named, and that is its visibility everywhere.
            members = topics.members | ~topics.members.any(axis=0)
            counted, prompted = (
                pairs.filter(members[topics.of_answer[pairs["answer"].to_numpy()], pairs["brand"].to_numpy()])
                for pairs in (counted, prompted)
            )
            asked = np.bincount(topics.of_answer, succeeded) @ members
        parts = [
            prompted.group_by("brand").len("prompted"),
            counted.join(prompted, PAIR, "anti").group_by("brand").agg(pl.mean("rank"), mentions=pl.len()),
            found.mentions.group_by("brand").agg(pl.mean("^(sentiment|recommended)$"), named=pl.len()),
            found.citations.group_by("brand").len("own_citations"),
        ]
        frame = pl.DataFrame({"brand": np.arange(len(self._rows.brands), dtype=np.int32)})
        for part in parts:
            frame = frame.join(part, "brand", "left", maintain_order="left")
        frame = frame.with_columns(pl.col("prompted", "mentions", "named", "own_citations").fill_null(0).cast(pl.Int64))
        answers = pl.Series(asked) - pl.col("prompted")
        return self._named(frame).select(
            "brand",
            "named",
            "prompted",
            (pl.col("mentions") / answers).fill_nan(None).alias("visibility"),
            "rank",
            pl.col("^(sentiment|recommended)$"),
            *["own_citations"] * any(brand.domains for brand in self._rows.brands),
        )

    def to_dict(self) -> dict[str, Any]:
        rows = self._rows
        rows.check_height(_MOST_JSON_ROWS, "list in JSON")
        mentions: list[dict[str, Any]] = []
        if rows.brands:
            pairs = rows.of_pairs(0, len(rows.answers.rows))
            ids = rows.answers.ids.gather(np.arange(rows.height) // len(rows.brands))
            mentions = pairs.select(ids.alias("answer"), pl.all()).to_dicts()
            for mention in mentions:
                mention["spans"] = []
            for answer, brand, start, end in rows.found.matches.iter_rows():
                mentions[answer * len(rows.brands) + brand]["spans"].append([start, end])
        return {
            "mentions": mentions,
            "citations": self.citations.to_dicts(),
            "brands": self.summary.to_dicts(),
            "answers": len(rows.answers.rows),
            "failed": self.failed,
            "audit": as_json(self.audit),
            "notes": list(self.notes),
        }

    def charts(self) -> Charts:
        from askagain.reporting.charts.rows import shares_chart

        brands = self.summary.select("brand", "visibility").drop_nulls().rows()
        sites = self.citations["domain"].drop_nulls().value_counts(normalize=True).sort("domain").rows()
        return {
            **({"visibility": lambda: shares_chart("Visibility by brand", brands, "brand")} if brands else {}),
            **({"sources": lambda: shares_chart("Share of citations by site", sites, "site")} if sites else {}),
        }

    def blocks(self) -> list[Block]:
        return [
            report.headline(
                len(self._rows.answers.rows), self.failed, len(self._rows.brands), self._rows.found.citations.height
            ),
            *report.brand_blocks(self.summary, self._whole_audit),
            *report.source_blocks(self.citations),
            *report.audit_blocks(self.audit, self._whole_audit),
        ]

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.table.__arrow_c_stream__(requested_schema)

    def _named(self, frame: pl.DataFrame) -> pl.DataFrame:
        names = {
            "answer": self._rows.answers.ids,
            "brand": pl.Series([b.name for b in self._rows.brands], dtype=pl.String),
        }
        return frame.with_columns(names[name].gather(frame[name]).alias(name) for name in PAIR if name in frame.columns)
