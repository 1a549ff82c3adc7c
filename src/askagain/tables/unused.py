"""Notes about columns that were not used but may explain some of the noise."""

from askagain.tables.codes import combine, count
from askagain.tables.keys import KeptRows
from askagain.tables.selection import Selection

_MOST_LEVELS = 50


def unused_facet_notes(kept: KeptRows, chosen: Selection) -> list[str]:
    columns = kept.columns
    notes = []
    unused = []
    for column in chosen.other_facets:
        role = columns.roles[column]
        rival = next((other for other in chosen.design if columns.roles[other] == role), None)
        if rival is None:
            if len(kept.labels(column).levels) > 1:
                unused.append(column)
        elif role != "prompt" or columns.precedence(column) <= columns.precedence(rival):
            name = columns.names[column]
            notes.append(f"The {role} is {columns.names[rival]}; {name} is not used. --facets or --object can name it.")
    if not chosen.identifiers:
        unused += columns_that_split_repeats(kept, chosen)
    if unused:
        notes.append(f"Not used, but could be a facet: {columns.listed(unused)}. Choose the facets with --facets.")
        if chosen.object is None:
            notes[-1] += " No column was recognised as the brand: name it with --object."
    objects = 1 if chosen.object is None or chosen.answer is None else len(kept.labels(chosen.object).levels)
    for column in chosen.occasions:
        # A handful of dates are waves. One for every answer is only a timestamp.
        waves = len(kept.labels(column).levels)
        if columns.roles[column] == "time" and 1 < waves <= len(kept.rows) // (4 * objects):
            facets = ",".join(columns.names[facet] for facet in (*chosen.facets, column))
            notes.append(
                f"The {waves:,} values of {columns.names[column]} are taken as repeats. If answers may have drifted "
                f"between them, make it a facet: --facets {facets}"
            )
    return notes


def columns_that_split_repeats(kept: KeptRows, chosen: Selection) -> list[int]:
    """Rows that pass for repeats may differ in a column whose header means nothing to us."""
    used = {chosen.outcome, *chosen.design}
    free = [column for column, role in enumerate(kept.columns.roles) if role is None and column not in used]
    if not free:
        return []
    cells = kept.key(chosen.design)
    if count(cells) == len(cells):
        return []
    return [
        column
        for column in free
        if len(kept.table.cells(column).texts) <= min(_MOST_LEVELS, len(cells) // 2)
        and count(combine([cells, kept.labels(column).codes])) > count(cells)
    ]
