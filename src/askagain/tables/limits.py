"""How much the reader takes on. Each limit is far above what a study produces; docs/reference/limits.md lists them."""

from zipfile import ZipFile

from askagain.errors import AskAgainError

MAX_BYTES = 2**30
MAX_COLUMNS = 5_000
MAX_CELLS = 200_000_000
MAX_SHEET_CELLS = 30_000_000  # about what MAX_BYTES of a workbook can hold
MAX_TEXT = 2_000_000  # characters
MAX_LEVELS = {"--object": 100_000, "--facets": 100_000, "--by": 2_000}
MAX_SINGLE_OBJECTS = 10_000  # more values than this, with hardly one on a second row, are ids


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise AskAgainError(
            f"The file holds more than the limit of {MAX_BYTES / 2**20:,.0f} MiB (once decompressed). "
            "Drop the columns that you don't need, or save it as Parquet."
        )


def check_archive(archive: ZipFile) -> None:
    check_bytes(sum(member.file_size for member in archive.infolist()))


def check_shape(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise AskAgainError(
            f"The table has {columns:,} columns and the limit is {MAX_COLUMNS:,}. "
            "Give one row to each observation, and drop the columns that you don't need."
        )
    if rows * columns > MAX_CELLS:
        raise AskAgainError(
            f"The table has more than the limit of {MAX_CELLS:,} cells. Drop the rows or columns that you don't need."
        )


def check_levels(name: str, levels: int, rows: int, option: str) -> None:
    if levels > MAX_LEVELS.get(option, levels):
        raise AskAgainError(
            f"The column {name} has {levels:,} different values, and the limit for {option} is "
            f"{MAX_LEVELS[option]:,}. If they are ids, choose other columns with {option}. Or use --where."
        )
    if option == "--object" and levels > max(MAX_SINGLE_OBJECTS, 0.9 * rows):
        raise AskAgainError(
            f"The column {name} has {levels:,} different values in {rows:,} rows, so it looks like an id. "
            "Choose the column of what is measured, such as the brand, with --object."
        )
