import asyncio
import json
import os
import subprocess
import sys
import time
from collections import Counter
from itertools import combinations
from urllib.parse import urlsplit

import numpy as np
import polars as pl
import pytest
from scipy.stats import multivariate_normal, norm

import askagain
from askagain.collecting.judge import judge_question, read_verdicts
from askagain.collecting.providers.simulated import Simulated, parse
from askagain.collecting.providers.simulated_phrases import LANGUAGES
from askagain.collecting.records import Call, CallError, Status
from askagain.collecting.study import read_study

BRANDS = ["Acme", "Globex", "Bolt", "Kiwi.com", "Wizz Air", "mBank", "Wise", "Reserved", "CCC", "Žabka"]


def document(options=None, *, brands=BRANDS, languages=("en",), texts=("Who?",), **keys):
    return {
        "brands": brands,
        "models": [{"provider": "simulated", "options": options or {}}],
        "prompts": [{"id": f"p{n}", "text": dict.fromkeys(languages, text)} for n, text in enumerate(texts)],
        **keys,
    }


def collected(given, batch="first"):
    """(call, raw reply)."""
    study = read_study(given)
    provider = Simulated(study.models[0], study.brands)
    calls = [Call(q, repeat + 1, batch) for q in study.questions() for repeat in range(q.repeats)]

    async def send_all():
        return [(call, await provider.send(call)) for call in calls]

    return asyncio.run(send_all())


def answers(replies):
    rows = [(str(n), c.question.prompt_id, c.question.language, parse(raw).text) for n, (c, raw) in enumerate(replies)]
    return pl.DataFrame(rows, ["answer", "prompt", "language", "text"], orient="row")


def rates(replies):
    named = Counter(one["brand"] for _, raw in replies for one in json.loads(raw)["meant"])
    return {brand: count / len(replies) for brand, count in named.items()}


def test_scoring_finds_exactly_the_brands_that_were_meant():
    replies = collected(document(languages=[*LANGUAGES, "sw"], texts=["Who?", "Is {brand} good?"], repeats=2))
    meant = {
        (str(n), one["brand"], rank)
        for n, (_, raw) in enumerate(replies)
        for rank, one in enumerate(json.loads(raw)["meant"], 1)
    }
    mentions = askagain.score(answers(replies), brands=BRANDS).to_dict()["mentions"]
    assert {(m["answer"], m["brand"], m["rank"]) for m in mentions if m["mentioned"]} == meant
    assert 0.2 < len(meant) / len(mentions) < 0.8
    assert all(f"1. **{call.question.brand}**" in parse(raw).text for call, raw in replies if call.question.brand)


def test_each_language_has_its_label_and_an_unknown_one_has_english():
    paper = ["en", "pl", "cs", "sk", "hu", "lt", "lv", "et"]
    replies = collected(document(languages=[*paper, "sw", "pl-PL"]))
    labels = {call.question.language: parse(raw).text.splitlines()[0] for call, raw in replies}
    assert len({labels[language] for language in paper}) == 8
    assert (labels["sw"], labels["pl-PL"]) == (labels["en"], labels["pl"])
    assert "simulated" in labels["en"]


def observed_variances(latent, visibility):
    """Two mentions that share some facets have a bivariate normal covariance. Components are its differences."""
    cut, total, facets = norm.ppf(visibility), sum(latent.values()), ("brand", "prompt", "language")

    def covariance(shared):
        rho = sum(v for term, v in latent.items() if set(term.split(":")) <= set(shared)) / total
        return multivariate_normal(cov=[[1, rho], [rho, 1]]).cdf([cut, cut]) - visibility**2

    def subsets(names):
        return [subset for size in range(1, len(names) + 1) for subset in combinations(names, size)]

    components = {
        ":".join(term): sum((-1) ** (len(term) - len(part)) * covariance(part) for part in subsets(term))
        for term in subsets(facets)
    }
    return components | {"residual": visibility * (1 - visibility) - covariance(facets)}


def test_decompose_recovers_the_variances_on_the_observed_scale():
    latent = {"brand": 0.6, "brand:language": 0.9, "brand:prompt": 0.3, "residual": 1.0}
    brands = [f"Firm{n:03}" for n in range(400)]
    options = {"variances": latent, "visibility": 0.35}
    given = document(options, brands=brands, languages=LANGUAGES[:5], texts="abcde", repeats=2)
    result = askagain.decompose(answers(collected(given)), brands=brands, intervals="none").to_dict()
    found = {component["term"]: component["variance"] for component in result["components"]}
    expected = observed_variances(latent, 0.35)
    # About three standard errors with 400 brands.
    limits = {"brand": 0.01, "brand:language": 0.008, "residual": 0.012}
    for term, value in expected.items():
        assert found[term] == pytest.approx(value, abs=limits.get(term, 0.004)), term


def test_a_reply_is_the_same_in_another_process():
    given = document(search=True, languages=["pl"])
    script = (
        "import asyncio, sys\n"
        "from askagain.collecting.providers.simulated import Call, Simulated\n"
        "from askagain.collecting.study import read_study\n"
        f"study = read_study({given!a})\n"
        "call = Call(next(study.questions()), 1, 'first')\n"
        "sys.stdout.buffer.write(asyncio.run(Simulated(study.models[0], study.brands).send(call)))"
    )
    other = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, env=os.environ | {"PYTHONHASHSEED": "7"}
    )
    assert other.stdout == collected(given)[0][1]


def test_another_repeat_batch_or_seed_is_a_fresh_draw():
    runs = [({}, "first"), ({}, "second"), ({"seed": 1}, "first")]
    brands = [f"Firm{n}" for n in range(40)]  # enough that no two lists agree by chance
    raws = [raw for options, batch in runs for _, raw in collected(document(options, brands=brands, repeats=3), batch)]
    assert len(set(raws)) == 9


def test_a_shift_moves_one_brand_in_one_batch():
    options = {"variances": {"residual": 4}, "visibility": 0.5, "shift": {"batch": "after", "brand": "Acme", "by": -2}}
    given = document(options, brands=["Acme", "Globex"], repeats=1000)
    assert rates(collected(given, "before")) == pytest.approx({"Acme": 0.5, "Globex": 0.5}, abs=0.05)
    assert rates(collected(given, "after")) == pytest.approx({"Acme": norm.cdf(-1), "Globex": 0.5}, abs=0.05)


def test_tone_follows_its_own_normal_draw():
    replies = collected(document({"variances": {"residual": 1}}, texts=["{brand}?"], repeats=30))
    lines = [line for _, raw in replies for line in parse(raw).text.splitlines()[2:]]
    shares = [np.mean([word in line for line in lines]) for word in ("poor", "excellent")]
    assert shares == pytest.approx([norm.cdf(-0.5)] * 2, abs=0.04)


def test_as_a_judge_it_reads_the_tone_that_was_meant():
    study = read_study(given := document(languages=["en", "hu", "ja"], judge={"provider": "simulated"}))
    judge = Simulated(study.judge, study.brands)
    for _, raw in collected(given):
        meant = {one["brand"]: one["tone"] for one in json.loads(raw)["meant"]}
        question = judge_question(study.judge, parse(raw).text, [b for b in study.brands if b.name in meant])
        reply = parse(asyncio.run(judge.send(Call(question, 1, "first"))))
        assert {verdict.brand: verdict.sentiment for verdict in read_verdicts(reply.text, list(meant))} == meant != {}


def test_citations_come_with_search_and_only_from_reserved_domains():
    for call, raw in collected(document({"visibility": 0.9}, search="both", repeats=10)):
        reply = parse(raw)
        assert bool(reply.cited) == bool(reply.usage.searches) == call.question.search
        assert all(urlsplit(url).hostname.endswith(".example") for url in reply.cited + reply.retrieved)


def test_failures_come_at_their_rates_and_passing_ones_pass():
    failures = {"busy": 0.2, "passing": 0.1, "rejected": 0.05, "refused": 0.1, "cut_off": 0.15, "empty": 0.2}
    study = read_study(document({"failures": failures}, brands=["Acme"]))
    provider, question, seen = Simulated(study.models[0], study.brands), next(study.questions()), Counter()

    async def ask(call):
        for _ in range(30):
            try:
                return parse(await provider.send(call)).status
            except CallError as error:
                if error.trouble == "rejected":
                    return error.trouble
                seen[error.trouble] += 1

    async def ask_all():
        return Counter([await ask(Call(question, repeat, "a")) for repeat in range(1500)])

    ends = {end: count / 1500 for end, count in asyncio.run(ask_all()).items()}
    assert ends == pytest.approx({"ok": 0.5, "rejected": 0.05, "refused": 0.1, "cut off": 0.15, "empty": 0.2}, abs=0.04)
    assert [seen[name] / (1500 + seen.total()) for name in ("busy", "passing")] == pytest.approx([0.2, 0.1], abs=0.03)


def test_latency_and_the_output_limit():
    start = time.monotonic()
    ((_, raw),) = collected(document({"latency": 0.1}, max_output_tokens=5))
    assert time.monotonic() - start > 0.08
    assert (parse(raw).status, parse(raw).usage.output_tokens <= 5) == (Status.CUT_OFF, True)
