import json
import sys
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import askagain
from askagain import AskAgainError
from askagain.collecting.study import read_study

VARIANCES = {"brand": 1, "brand:language": 0.5, "brand:model": 0.2, "brand:prompt": 0.4, "residual": 3}
TYPED = {"object": "brand", "components": [{"term": term, "variance": v} for term, v in VARIANCES.items()]}
PRICES = {"dear": 0.05, "cheap": 0.01, "middle": 0.02}
MODELS = "".join(
    f'# About {name}\n[[models]]\nname = "{name}"\nprovider = "simulated"\n[models.price]\ncall = {price}\n\n'
    for name, price in PRICES.items()
)
PROMPTS = "".join(
    f'[[prompts]]  # about {name}\nid = "{name}"\ncategory = "{name[0]}"\n'
    f'text.en = """\n[[prompts]]\n{name} {{brand}}?"""\ntext.pl = "{{brand}}?"\ntext.de = "{{brand}}!"\n\n'
    for name in ("a1", "a2", "b1", "b2")
)
STUDY = (
    f'# Mine\nbrands = ["Acme", "Globex"]  # two\ncap = 1.5\n\n[categories.b]\nrepeats = 5\n\n{MODELS}{PROMPTS}# End'
)


@pytest.fixture
def study(tmp_path):
    (tmp_path / "study.toml").write_text(STUDY)
    return tmp_path / "study.toml"


def cost(language, model, prompt, repeat):
    return 2 * language * prompt * repeat * sum(sorted(PRICES.values())[:model])


def error(language, model, prompt, repeat):
    return 0.5 / language + 0.2 / model + 0.4 / prompt + 3 / (language * model * prompt * repeat)


@pytest.mark.parametrize(
    ("options", "budget", "languages"), [({}, 1.5, 3), ({"budget": 9}, 9, 3), ({"max": "language=1"}, 1.5, 1)]
)
def test_the_best_design_within_the_studys_levels_prices_and_cap(study, options, budget, languages):
    designs = product(range(1, languages + 1), range(1, 4), range(1, 5), range(1, 80))
    best = min(error(*sizes) for sizes in designs if cost(*sizes) <= budget + 1e-9)
    design = askagain.plan(TYPED, study=study, **options).designs[0]
    assert design.relative_error == pytest.approx(best)
    assert design.cost == pytest.approx(cost(**design.sizes))


def test_explicit_prices_and_goals_win(study):
    sizes = "language=1,model=3,prompt=1,repeat=1"
    assert askagain.plan(TYPED, study=study, design=sizes, price=1).designs[0].cost == pytest.approx(6)
    assert askagain.plan(TYPED, study=study, design=sizes, price="dear=1").designs[0].cost == pytest.approx(2.06)
    assert askagain.plan(TYPED, study=study, target=0.6).budget is None
    with pytest.raises(AskAgainError, match="Did you mean 'dear'"):
        askagain.plan(TYPED, study=study, price="daer=1")


def test_without_every_price_a_plan_counts_queries(study):
    study.write_text(STUDY.replace("[models.price]\ncall = 0.02\n", ""))
    plan = askagain.plan(TYPED, study=study, budget=100)
    assert (plan.designs[0].cost, 50 < plan.designs[0].queries <= 100) == (None, True)
    assert any("no price above zero for middle" in note for note in plan.notes)


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.integers(1, 3), st.integers(1, 3), st.integers(1, 4), st.integers(1, 9))
def test_the_written_study_is_the_design(tmp_path_factory, language, model, prompt, repeat):
    folder = tmp_path_factory.mktemp("written")
    (folder / "old.toml").write_text(STUDY)
    sizes = {"language": language, "model": model, "prompt": prompt, "repeat": repeat}
    askagain.plan(TYPED, study=folder / "old.toml", design=sizes, write_study=folder / "new.toml")
    new, text = read_study(folder / "new.toml"), (folder / "new.toml").read_text()
    assert new.calls == 2 * language * model * prompt * repeat
    assert sum(q.repeats * q.model.price.call for q in new.questions()) == pytest.approx(cost(**sizes))
    assert {p.id for p in new.prompts} == set(["a1", "b1", "a2", "b2"][:prompt])
    assert [line for line in STUDY.splitlines() if "#" in line and line not in text] == []
    assert 'name = "dear"' in text


def test_from_data_about_other_models_and_brands(study, command, tmp_path):
    askagain.simulate(brands=6, languages=4, models=2, prompts=3, repeats=2).write_csv(data := tmp_path / "data.csv")
    arguments = ("plan", data, "--intervals", "none", "--study", study, "--json", "--write-study", tmp_path / "n.toml")
    run = command(*arguments)
    plan, new = json.loads(run.out), read_study(tmp_path / "n.toml")
    assert plan["caps"] == {"language": 3, "model": 3, "prompt_id": 4}
    assert plan["designs"][0]["queries"] == new.calls
    assert sum(q.repeats * q.model.price.call for q in new.questions()) <= 1.5 + 1e-9
    assert (command(*arguments).code, read_study(tmp_path / "n.toml")) == (2, new)


def test_prompts_nested_in_categories(study, tmp_path):
    terms = ("brand", "topic", "topic:prompt", "brand:topic", "brand:topic:prompt", "residual")
    typed = {"object": "brand", "components": [{"term": term, "variance": 1} for term in terms]}
    plan = askagain.plan(typed, study=study, design="topic=1,prompt=2", write_study=tmp_path / "n.toml")
    new = read_study(tmp_path / "n.toml")
    assert [prompt.id for prompt in new.prompts] == ["a1", "a2"]
    # The components say nothing of languages and models, so all are kept.
    assert plan.designs[0].queries == new.calls == 2 * 2 * 3 * 3


@pytest.mark.parametrize(("size", "ways"), [(1, {(False, None)}), (2, {(False, None), (True, "PL")})])
def test_search_as_a_facet(study, tmp_path, size, ways):
    study.write_text('search = "both"\ncountry = "PL"\n' + STUDY)
    typed = {**TYPED, "components": [*TYPED["components"], {"term": "brand:search", "variance": 1}]}
    askagain.plan(typed, study=study, design={"search": size}, write_study=tmp_path / "n.toml")
    assert {(q.search, q.country) for q in read_study(tmp_path / "n.toml").questions()} == ways


def test_inline_tables_and_a_function_seen_from_another_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "ask.py").write_text("def answer(text): return 'found'")
    (tmp_path / "s.toml").write_text(
        'brands = ["Acme"]\n'
        'models = [{ provider = "python", function = "ask.py:answer" }, { provider = "simulated" }]\n'
        'prompts = [{ id = "a", text = "a", repeats = 9 }, { id = "b", text = "b" }]'
    )
    askagain.plan(TYPED, study=tmp_path / "s.toml", design="repeat=2", write_study=tmp_path / "next" / "s.toml")
    new = read_study(tmp_path / "next" / "s.toml")
    assert (new.calls, new.models[0].function("?")) == (2, "found")


@pytest.mark.parametrize(
    ("options", "words"),
    [({"design": "language=4"}, "--max language=3"), ({"target": 0.99}, "not written"), ({"study": None}, "--study")],
)
def test_what_cannot_be_written(study, tmp_path, options, words):
    with pytest.raises(AskAgainError, match=words):
        askagain.plan(TYPED, **{"study": study, "write_study": tmp_path / "n.toml", **options})
    assert not (tmp_path / "n.toml").exists()
