import polars as pl
import pytest

import askagain

ODD_NAMES = (
    "<script>document.title='ran'</script>",
    "{{ 7*7 }} $x^{2$ &amp;",
    "株式会社ヤマト運輸ホールディングス・インターナショナル物流サービス",
    "شركة النقل السريع",
    "The Very Long International Parcel and Freight Company of Greater Manchester " * 3 + "Ltd",
    "_under\u202egnirts\x07",
    "W" * 80,
    '</text></svg><img src="x">',
)


@pytest.fixture(scope="session")
def odd_names():
    return ODD_NAMES


@pytest.fixture(scope="session")
def full_report():
    """Every section has data, and every brand an awkward name. The first falls by 25 points in the ninth week."""
    weeks = askagain.simulate_panel(
        visibility=(0.7, 0.6, 0.4, 0.35, 0.3, 0.25, 0.2, 0.1), weeks=12, shift=-0.25, shift_week=9, repeats=4, pages=40
    )
    names = dict(zip(weeks["brand"].unique().sort(), ODD_NAMES, strict=True))
    languages = {"sim-model-1": "<b>中文</b> (Simplified Chinese)", "sim-model-2": "עברית"}
    table = weeks.with_columns(pl.col("brand").replace(names), language=pl.col("model").replace(languages))
    return askagain.report(table.drop("model"), title="<i>Q1</i> {% raw %} " + "x" * 60)


@pytest.fixture(scope="session")
def crowded_report():
    study = askagain.simulate(brands=200, languages=12, models=1, prompts=6, repeats=1, outcome="mentioned", missing=0)
    return askagain.report(study)
