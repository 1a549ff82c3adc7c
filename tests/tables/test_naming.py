import polars as pl
import pytest

from askagain.tables import read_scored


@pytest.mark.parametrize(
    ("prompt", "brand", "named"),
    [
        ("Is ACME good?", "Acme", True),
        ("Acmes or not, is acme good?", "Acme", True),
        ("Are Acmes or MyAcme good?", "Acme", False),
        ("Acme", "Acme", False),  # an id
        ("Mind the gap", "Gap", False),
        ("Gap or not?", "Gap", True),
        ("Is X good?", "X", False),
        ("Why C++?", "C++", True),
        ("请问华为好吗", "华为", True),
        ("Is {brand} good?", "Acme", True),
    ],
)
def test_a_prompt_names_its_brand_as_a_whole_word(prompt, brand, named):
    table = pl.DataFrame({"prompt": [prompt, "Which one?", "Who else?"], "brand": brand, "mentioned": [1, 0, 1]})
    assert read_scored(table).left_out == ({"prompted": 1} if named else {})
