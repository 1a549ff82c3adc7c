"""What the command prints, and what it says of a mistake."""

import json
import os
import re
import subprocess
import sys

import pytest
from planning.brute_force import TABLE_4, typed

from askagain import plan, simulate


@pytest.fixture
def files(tmp_path):
    paths = {"typed": tmp_path / "typed.json", "data": tmp_path / "study.csv"}
    paths["typed"].write_text(json.dumps(typed(TABLE_4)))
    variances = TABLE_4 | {"brand": 0.01}
    simulate(brands=6, languages=3, prompts=3, repeats=2, variances=variances).write_csv(paths["data"])
    return paths


def test_the_json_contract(command, files):
    designs = ["--design", "language=8,model=3,prompt=15,repeat=1", "--design", "Languages=2"]
    run = command("plan", files["typed"], *designs, "--json")
    first, second = json.loads(run.out)["designs"]
    assert first["sizes"] == {"language": 8, "model": 3, "prompt_id": 15, "repeat": 1}
    assert {"queries", "relative_error", "absolute_error", "g", "phi"} <= set(first)
    assert (run.code, first["queries"], second["queries"]) == (0, 360, 2)


def test_an_unreachable_target_is_a_result(command, files):
    run = command("plan", files["typed"], "--target", "0.8", "--max", "language=8", "--json")
    result = json.loads(run.out)
    assert (run.code, result["designs"], result["reachable"]) == (0, [], False)
    assert result["nearest"]["g"] < result["ceiling"]["value"] < 0.8


def test_prices_may_be_given_one_by_one(command, files):
    prices = ["--price", "a=5", "--price", "b=1,c=2"]
    run = command("plan", files["typed"], "--design", "model=2,prompt=10", *prices, "--json")
    result = json.loads(run.out)
    assert result["designs"][0]["cost"] == 30
    assert "2 models (b and c)" in result["advice"]


@pytest.mark.parametrize(
    ("file", "options", "opening"),
    [
        ("typed", "", "Run 401 languages"),
        ("typed", "--design language=8 --fixed language", "With 8 languages x 1 model"),
        ("typed", "--design language=2 --design language=9", "Of these designs, the most precise is 9 languages"),
        ("typed", "--target 0.02 " + "--design prompt=9 " * 4 + "--design prompt=3", "Of these designs, the cheapest"),
        ("typed", "--margin 0.01 --max language=8", "No design reaches ±1 point: "),
        ("data", "", "Run "),
        ("data", "--budget 50 --target 0.99 --price 0.1 --setup language=3,prompt=0", "Run "),
        ("data", "--target 0.6 --coefficient phi --universe language=5", "Run "),
        ("data", "--target 0.5 --chance 0.999", "No design reaches 0.5 with a chance of 99.9%"),
        ("data", "--target 0.9999", "No design reaches 0.9999: the ceiling is"),
    ],
)
def test_the_output_ends_in_one_sentence_or_two(command, files, file, options, opening):
    run = command("plan", files[file], *options.split())
    advice = " ".join(run.out.split("\n\n")[-1].split())
    assert run.code == 0
    assert advice.startswith(opening)
    assert len(re.findall(r"\.(?: |$)", advice)) in (1, 2)
    assert not re.search(r"\b(None|nan|inf)\b", run.out)


def test_a_reliability_is_not_rounded_across_its_target():
    source = typed({"brand": 0.7996, "residual": 0.2004})
    assert "reliability of 0.7996 " in plan(source, design="repeat=1", target=0.8).advice
    assert "reliability of 0.80 " in plan(source, design="repeat=1", target=0.7).advice


def test_the_same_output_twice(files):
    def output(hash_seed):
        arguments = [sys.executable, "-m", "askagain", "plan", files["data"], "--target", "0.7", "--json"]
        environment = os.environ | {"PYTHONHASHSEED": hash_seed}
        return subprocess.run(arguments, env=environment, capture_output=True, check=True).stdout

    assert output("1") == output("2")


@pytest.mark.parametrize(
    ("file", "options", "message"),
    [
        ("typed", "--target 80", "below 1"),
        ("typed", "--target nan", "must be a number"),
        ("typed", "--target 0.8 --margin 0.1", "Give one of them"),
        ("typed", "--design language=2 --budget 9", "Give one of them"),
        ("typed", "--margin 5", "write 0.05"),
        ("typed", "--coefficient rho", "g, phi"),
        ("typed", "--design langage=2", "Did you mean 'language'"),
        ("typed", "--design brand=2", "not a facet"),
        ("typed", "--design language=0", "whole number"),
        ("typed", "--design language", "Write it as"),
        ("typed", "--design ,", "is empty"),
        ("typed", "--max prompt=2,prompt_id=3", "twice"),
        ("typed", "--fixed language", "--max language=N"),
        ("typed", "--fixed repeat", "always a sample"),
        ("typed", "--fixed language --universe language=9", "Keep one"),
        ("typed", "--design language=9 --universe language=8", "has only 8"),
        ("typed", "--chance 0.8", "taken as exact"),
        ("typed", "--setup language=5", "needs the --price"),
        ("typed", "--price 1e-300", "at least"),
        ("typed", "--price 1e307", "below"),
        ("typed", "--price a=1,a=2", "twice"),
        ("typed", "--outcome y", "applies to a table"),
        ("data", "--budget 5", "takes 6 queries"),
        ("data", "--chance 0.8", "Add --target or --margin"),
        ("data", "--price sim-model-1=1", "1 of the 3 models"),
        ("data", "--universe language=2", "fewer than the 3"),
    ],
)
def test_a_mistaken_option(command, files, file, options, message):
    run = command("plan", files[file], *options.split())
    assert (run.code, run.out) == (2, "")
    assert message in run.err


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ({"components": []}, "not a list of terms"),
        ({"components": {"brand": 1}}, "not a list of terms"),
        ({"components": [{"term": "brand"}]}, "'variance' is missing"),
        (typed(TABLE_4, 3), "must be text"),
        (typed(TABLE_4, "brnd"), "Did you mean 'brand'"),
        (typed({"brand": -1, "residual": 1}), "0 or more"),
        (typed({"brand": "1", "residual": 1}), "0 or more"),
        (typed({"brand": 1e308, "residual": 1}), "Rescale"),
        (typed({"brand": 0, "residual": 0}), "Every variance is zero"),
        (typed({"brand:model": 1, "model:brand": 1}), "listed twice"),
        (typed({"brand": 1, "prompt_id": 1, "brand:prompt": 1}), "Use one name"),
        (typed({"language": 1, "brand:language": 1, "residual": 1}), "Add the term brand"),
        (typed({"prompt": 1, "residual": 1}, None), "--margin"),
    ],
)
def test_mistaken_components(command, files, document, message):
    files["typed"].write_text(json.dumps(document))
    run = command("plan", files["typed"])
    assert (run.code, run.out) == (2, "")
    assert message in run.err
