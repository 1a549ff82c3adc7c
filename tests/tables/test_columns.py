"""Headers, options and labels."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from askagain.errors import AskAgainError
from askagain.tables import normalise, read_scored, role_of


def frame(headers):
    return pl.DataFrame({header: [1, 2] for header in headers.split(",")})


def chosen(table):
    return table.outcome, table.object and table.object.name, ",".join(facet.name for facet in table.facets)


def test_roles():
    headers = ["Prompt ID", "engine", "ITERATION", "queryText", "Region", "prompt_category", "is_stability"]
    assert list(map(role_of, headers)) == ["prompt", "model", "repeat", "prompt", "country", None, None]
    assert normalise(" Prompt-ID ") == normalise("promptId") != normalise("prompt")
    assert normalise("品牌") != normalise("模型")


@pytest.mark.parametrize(
    ("headers", "options", "expected"),
    [
        (
            "brand,language,model,prompt_id,prompt_category,iteration,is_stability,sentiment_score",
            {},
            ("sentiment_score", "brand", "language,model,prompt_id"),
        ),
        ("prompt, Prompt ID ,engine,rank,mentioned,sentiment", {}, ("mentioned", None, "Prompt ID,engine")),
        ("model,score,rank,sentiment", {}, ("sentiment", None, "model")),
        ("model,cost,y", {}, ("y", None, "model")),
        ("model,id,run,points", {}, ("points", None, "model")),
        ("brand,model,prompt_id,run,y", {"facets": "RUN, prompt"}, ("y", "brand", "run,prompt_id")),
        ("brand,model,prompt,y", {"object": "Engine"}, ("y", "model", "prompt")),
        ("brand,model,y", {"facets": ["brand", "model"]}, ("y", None, "brand,model")),
        ("model,rank,mentioned", {"facets": "mentioned"}, ("rank", None, "mentioned")),
        ("Marke,Sprache,y", {"column": ["brand=marke", "language=SPRACHE"]}, ("y", "Marke", "Sprache")),
        ("engine,llm,y", {"column": {"model": "llm"}}, ("y", None, "llm")),
        ("engine,llm,y", {"facets": "llm"}, ("y", None, "llm")),
        ("brand,model,y", {"column": "brand="}, ("y", None, "model")),
    ],
)
def test_choice_of_columns(headers, options, expected):
    assert chosen(read_scored(frame(headers), **options)) == expected


@pytest.mark.parametrize(
    ("headers", "options", "message"),
    [
        ("engine,llm,y", {}, "--column model=NAME"),
        ("model,y,score", {}, "--outcome NAME"),
        ("model,a,b", {}, "--outcome. Choose from: a, b"),
        ("model,response_text,tokens", {}, "Score them with --brands"),
        ("brand,category,y", {}, "--facets. Choose from: category"),
        ("model,y", {"facets": "modle"}, "Did you mean 'model'"),
        ("model,y", {"facets": "model", "object": "model"}, "Name it once"),
        ("model,y", {"column": "colour=model"}, "no role 'colour'"),
        ("model,y", {"column": "model"}, "ROLE=NAME"),
        ("a,y", {"column": ["model=a", "prompt=a"]}, "conflicts"),
        ("model,y", {"where": "model"}, "COL=VALUE"),
    ],
)
def test_mistakes(headers, options, message):
    with pytest.raises(AskAgainError, match=message):
        read_scored(frame(headers), **options)


def test_a_repeated_header_matters_only_when_used(save):
    assert read_scored(save("model,note,note,y\nm,a,b,1\n")).values.tolist() == [1]
    with pytest.raises(AskAgainError, match="Rename one"):
        read_scored(save("model,y,y\nm,1,2\n"))


def test_a_run_named_as_a_facet_is_only_a_facet(save):
    table = read_scored(save("model,run,y\nm,1,0\nm,1,1\n"), facets="model,run")
    assert [facet.role for facet in table.facets] == ["model", None]
    assert table.values.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("text", "facets", "note"),
    [
        ("model,rank,mentioned\nm,1,1\n", None, "The outcome is mentioned"),
        ("model,engine,y\nm,e,1\n", None, "engine is not used"),
        ("model,language,y\nm,en,1\nm,pl,1\n", "model", "could be a facet: language"),
        ("model,tier,y\nm,a,1\nm,a,1\nm,b,1\nm,b,1\n", None, "could be a facet: tier"),
        ("model,language,y\nm,,1\n", None, "language is empty in every row"),
        ("model,y\nCoca-Cola,1\nCoca Cola,1\n", None, "look alike"),
        ("model,y\nAcme,1\nACME,1\nAcme,1\n", None, "'ACME' was read as 'Acme'"),
    ],
)
def test_notes(text, facets, note, save):
    (only,) = read_scored(save(text), facets=facets).notes
    assert note in only


def test_labels_are_cleaned_the_same_in_any_row_order():
    labels = np.array(["Nestlé", " nestle\u0301", "NESTLÉ\u200b", "b  c", "b\xa0c", "007", "7", "1.10", "1.1"])
    expected = np.array(["NESTLÉ"] * 3 + ["b c", "b c", "007", "7", "1.10", "1.1"])
    for seed in range(5):
        order = np.random.default_rng(seed).permutation(len(labels))
        (model,) = read_scored(pl.DataFrame({"model": labels[order], "y": 1})).facets
        assert model.levels == tuple(sorted(set(expected)))
        assert [model.levels[code] for code in model.codes] == expected[order].tolist()


@pytest.mark.parametrize(
    "source",
    [
        pd.DataFrame({"prompt": [1.0, 1, "1", 0.1], "y": 1}),
        pd.DataFrame({"prompt": np.array([1, 1, 1, 0.1], np.float32), "y": 1}),
        pl.DataFrame({"prompt": np.array([1, 1, 1, 0.1], np.float32), "y": 1}),
    ],
)
def test_a_whole_float_is_the_same_label_as_its_integer(source):
    assert read_scored(source).facets[0].levels == ("0.1", "1")


@pytest.mark.parametrize("library", [pd, pl])
@pytest.mark.parametrize("labels", [["a", None], ["a", " "], [1.0, np.nan], [1, None], [True, None]])
def test_an_empty_label_is_an_error_only_on_a_kept_row(library, labels):
    with pytest.raises(AskAgainError, match="model is empty in row 1"):
        read_scored(library.DataFrame({"model": labels, "y": [1, 2]}))
    assert len(read_scored(library.DataFrame({"model": labels, "y": [1, None]})).facets[0].levels) == 1


def test_a_last_full_stop_makes_no_other_label(save):
    assert read_scored(save("model,y\nAcme,1\nAcme.,2\nacme,3\nAcme,4\n")).facets[0].levels == ("Acme",)
