import pytest


@pytest.fixture
def save(tmp_path):
    """Write text or bytes, exactly as given, and return the path."""

    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture(scope="session")
def rows_of():
    """A scored table as (object, facets..., value) tuples."""

    def rows_of(table):
        columns = [table.object, *table.facets] if table.object else table.facets
        labels = [[column.levels[code] for code in column.codes] for column in columns]
        return list(zip(*labels, table.values.tolist(), strict=True))

    return rows_of
