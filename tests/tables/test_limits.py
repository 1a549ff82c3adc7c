import gzip
import json
import re
import zipfile

import numpy as np
import polars as pl
import pytest

import askagain
from askagain.errors import AskAgainError
from askagain.tables import limits, read_scored

ROWS = 100_001
IDS = pl.select(uid=pl.int_range(ROWS)).with_columns(
    brand=pl.col("uid") % 2, model=pl.col("uid") % 3, mentioned=pl.col("uid") % 5 == 0
)


@pytest.mark.parametrize(
    ("command", "option"),
    [("decompose", "facets"), ("decompose", "object"), ("threshold", "object"), ("threshold", "by")],
)
def test_an_id_column_is_refused_by_name(command, option):
    with pytest.raises(AskAgainError, match=f"uid has 100,001 different values, and the limit for --{option}"):
        getattr(askagain, command)(IDS, **{option: "uid"})


@pytest.mark.parametrize("declared", [b"", b'<dimension ref="A1:D4"/>'])
def test_a_far_cell_is_refused_whatever_the_sheet_declares(tmp_path, declared):
    IDS.head(3).write_excel(tmp_path / "near.xlsx")
    far = b'<row r="1000000"><c r="XFD1000000"><v>1</v></c></row></sheetData>'
    with zipfile.ZipFile(tmp_path / "near.xlsx") as old, zipfile.ZipFile(tmp_path / "far.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(b"<dimension[^>]*>", declared, old.read(name)).replace(b"</sheetData>", far))
    with pytest.raises(AskAgainError, match="column XFD and row 1000000"):
        read_scored(tmp_path / "far.xlsx")


def test_cells_are_counted_before_all_is_decompressed(save, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 1000)
    damaged_at_its_end = gzip.compress(b"a,b,1\n" * 2**20)[:-8]
    with pytest.raises(AskAgainError, match="limit of 1,000 cells"):
        read_scored(save(damaged_at_its_end, "rows.csv.gz"))


def test_json_columns(save):
    with pytest.raises(AskAgainError, match="5,001 columns"):
        read_scored(save(json.dumps({f"c{at}": [1] for at in range(5001)}), "wide.json"))


def test_a_giant_answer():
    with pytest.raises(AskAgainError, match=r"row 1 .* has 2,000,001 characters"):
        askagain.score(pl.DataFrame({"text": ["Acme", "x" * 2_000_001]}), brands="Acme")


def test_an_id_below_the_limit_is_no_object():
    with pytest.raises(AskAgainError, match="20,000 different values in 20,000 rows, so it looks like an id"):
        askagain.decompose(IDS.head(20_000), object="uid")


def test_an_evaluation_of_many_items_is_fitted_and_ranked():
    rng, shape = np.random.default_rng(0), (12_000, 3)
    y = rng.normal(0, 2, (shape[0], 1)) + rng.normal(size=shape)
    item, prompt = np.indices(shape).reshape(2, -1)
    table = pl.DataFrame({"item": item, "prompt": prompt, "y": y.ravel()})
    result = askagain.decompose(table.with_columns(pl.format("Say {}", "prompt").alias("prompt")), object="item")
    residual = (y - y.mean(axis=0) - y.mean(axis=1, keepdims=True) + y.mean()).var() * 36_000 / (11_999 * 2)
    assert result.components[0].variance == pytest.approx(y.mean(axis=1).var(ddof=1) - residual / 3, rel=1e-3)
    assert result.scores[0].name == str(y.mean(axis=1).argmax())
    assert result.scores[0].worst_rank < 200 < 11_800 < result.scores[-1].best_rank
