"""Files and data frames in, clean labels and numbers out. Knows no statistics."""

from askagain.tables.labels import Labels
from askagain.tables.roles import normalise, role_of
from askagain.tables.scored import ScoredTable, read_scored
from askagain.tables.sources import Source

__all__ = ["Labels", "ScoredTable", "Source", "normalise", "read_scored", "role_of"]
