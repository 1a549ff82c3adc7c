"""A plan's tables, and their place among its sentences."""

from collections.abc import Sequence

from askagain.planning.records import NextLevel, PlannedDesign
from askagain.reporting.blocks import Block, Table
from askagain.reporting.plan_sentences import PlanWriter
from askagain.reporting.words import chance, money, significant

Fields = list[tuple[str, str]]  # not a dictionary, since a facet may be named like another field


def plan_blocks(writer: PlanWriter, frontier: Sequence[PlannedDesign], steps: Sequence[NextLevel]) -> list[Block]:
    shown = [*writer.designs, *filter(None, [writer.nearest, writer.today])]
    names = [f"design {number}" if design.why == "asked" else design.why for number, design in enumerate(shown, 1)]
    records = [[("", name), *_design(writer, design, detailed=True)] for name, design in zip(names, shown, strict=True)]
    table = _table("Designs", records, labels=1)
    if len(shown) <= 4:
        header, *rows = zip(table.header, *table.rows, strict=True)
        table = Table(table.title, header, rows)
    blocks: list[Block] = [table, writer.legend()]
    if steps:
        title = "What the next queries would add to the first design, best value first"
        blocks.append(_table(title, [_step(writer, step) for step in steps], labels=1))
    if len(frontier) > 1:
        records = [_design(writer, design, detailed=False) for design in frontier]
        blocks.append(_table("The frontier: the best design at each budget", records, labels=0))
    return [*blocks, *filter(None, [writer.readings(), writer.zeros(), writer.ways_out()]), writer.advice()]


def _table(title: str, records: Sequence[Fields], labels: int) -> Table:
    return Table(title, [name for name, _ in records[0]], [[text for _, text in row] for row in records], labels)


def _design(writer: PlanWriter, design: PlannedDesign, detailed: bool) -> Fields:
    fields = [(name, f"{size:,}") for name, size in (*design.sizes.items(), ("queries", design.queries))]
    if design.cost is not None:
        fields.append(("cost", money(design.cost)))
    for name, value, lower, upper in (
        ("g", design.g, design.g_lower, design.g_upper),
        ("phi", design.phi, design.phi_lower, design.phi_upper),
    ):
        if value is not None:
            span = f" ({lower:.2f} to {upper:.2f})" if detailed and lower is not None else ""
            fields.append((name, writer.coefficient(value, 3) + span))
    margin = f"±{writer.units.number(design.margin)}"
    if detailed and design.margin_lower is not None and design.margin_upper is not None:
        margin += f" ({writer.units.span(design.margin_lower, design.margin_upper)})"
    fields.append(("margin", margin))
    for name, error in (("relative error", design.relative_error), ("absolute error", design.absolute_error)):
        if detailed and error is not None:
            fields.append((name, significant(error)))
    if design.chance is not None:
        fields.append((f"chance of {writer.target}", chance(design.chance)))
    return fields


def _step(writer: PlanWriter, step: NextLevel) -> Fields:
    fields = [("one more", step.facet + " (past its cap)" * step.over_cap), ("queries", f"+{step.extra_queries:,}")]
    if step.extra_cost is not None:
        fields.append(("cost", f"+{money(step.extra_cost)}"))
    value = step.error_reduction / (step.extra_cost or step.extra_queries)
    fields.append(("error removed", significant(step.error_reduction, 3)))
    fields.append(("per query" if step.extra_cost is None else "per unit cost", f"{value:.2e}" if value else "0"))
    name, reliability = ("g", step.g) if writer.planner.goal.kind == "relative" else ("phi", step.phi)
    if reliability is not None:
        fields.append((name, writer.coefficient(reliability, 3)))
    return [*fields, ("margin", f"±{writer.units.number(step.margin)}")]
