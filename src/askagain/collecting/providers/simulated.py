"""An offline model whose answers come from known variances. docs/reference/study.md gives the model behind it."""

import asyncio
import json
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache
from hashlib import blake2b
from math import sqrt
from statistics import NormalDist
from typing import Any

from askagain.collecting.providers.simulated_judge import verdicts
from askagain.collecting.providers.simulated_options import RESIDUAL, read_simulation
from askagain.collecting.providers.simulated_phrases import phrases
from askagain.collecting.records import Call, CallError, Model, Question, Reply, Status, Trouble, Usage
from askagain.collecting.study_mistakes import Mistakes
from askagain.scoring.brands import Brand

_SITES = ("reviews", "news", "compare", "forum", "wiki", "guides", "blog", "watchdog")
_PAGES_A_SITE = 5
_CHARACTERS_A_TOKEN = 4
_NEUTRAL = 0.5  # standard deviations of tone, either side of zero
_normal_quantile = NormalDist().inv_cdf


class Simulated:
    """Every draw is a hash of what it belongs to, so no reply depends on the process or on the order of calls."""

    def __init__(self, model: Model, brands: Iterable[Brand | str]) -> None:
        self._model = model
        self._brands = [brand if isinstance(brand, str) else brand.name for brand in brands]
        mistakes = Mistakes()
        simulation = read_simulation(model.options, self._brands, "options", mistakes)
        mistakes.raise_any(f"The simulated model {model.name!r}")
        self._options, self._failures, self._shift = simulation.options, simulation.failures, simulation.shift
        variances = self._options.variances
        self._terms = [(tuple(sorted(set(term.split(":")))), sqrt(variance)) for term, variance in variances.items()]
        self._spread = sqrt(sum(variances.values()))
        self._failed_attempts: Counter[str] = Counter()

    def parameters(self, question: Question) -> dict[str, Any]:
        return {"model": self._model.model, "search": question.search, "simulated": True, **self._model.options}

    async def send(self, call: Call) -> bytes:
        await asyncio.sleep(self._options.latency)
        key, failures = _key(call), self._failures
        passing = {"busy": failures.busy, "passing": failures.passing}
        if trouble := self._pick(passing, "attempt", key, self._failed_attempts[key]):
            self._failed_attempts[key] += 1
            raise CallError(Trouble(trouble), f"A simulated failure ({trouble}).", wait=0.01)
        del self._failed_attempts[key]
        fate = self._pick(failures.model_dump(exclude=set(passing)), "fate", key)
        if fate == "rejected":
            raise CallError(Trouble.REJECTED, "A simulated failure (rejected).")
        return json.dumps(self._reply(call, Status((fate or "ok").replace("_", " "))), ensure_ascii=False).encode()

    async def close(self) -> None:
        pass

    def _reply(self, call: Call, status: Status) -> dict[str, Any]:
        question, said = call.question, phrases(call.question.language)
        judged = verdicts(question)
        named = {} if judged else self._named(call)
        cited = [self._page(call, brand) for brand in named] if question.search else []
        lines = [
            f"{rank}. **{brand}**: {(said.negative, said.neutral, said.positive)[tone + 1]}."
            for rank, (brand, tone) in enumerate(named.items(), 1)
        ]
        text = judged or "\n".join([said.label, "", *(lines or [said.nobody])])
        if len(text) > (most := self._model.max_output_tokens * _CHARACTERS_A_TOKEN) and status is Status.OK:
            status = Status.CUT_OFF
        if status is not Status.OK:
            text, named, cited = text[: min(most, len(text) // 2)] * (status is Status.CUT_OFF), {}, []
        retrieved = [self._page(call, None)] if question.search else []
        return {
            "simulated": True,
            "model": self._model.model,
            "status": status,
            "text": text,
            "meant": [{"brand": brand, "tone": tone} for brand, tone in named.items()],
            "cited": list(dict.fromkeys(cited)),
            "retrieved": [url for url in retrieved if url not in cited],
            "usage": {
                "input_tokens": len(question.text) // _CHARACTERS_A_TOKEN,
                "output_tokens": len(text) // _CHARACTERS_A_TOKEN,
                "searches": int(question.search),
                "cost": None if self._model.price else 0.0,  # a figure here would override the study's price
            },
        }

    def _named(self, call: Call) -> dict[str, int]:
        """The brands in order, each with a tone of -1, 0 or 1. A brand that was asked about comes first."""
        question = call.question
        levels = {
            "language": question.language,
            "model": self._model.name,
            "prompt": question.prompt_id,
            "search": question.search,
            "batch": call.batch,
            RESIDUAL: _key(call),
        }
        mean = _normal_quantile(self._options.visibility) * self._spread
        scores = {
            brand: mean + self._shifted(brand, call.batch) + self._effects("mention", brand, levels)
            for brand in self._brands
        }
        named = sorted((b for b in scores if scores[b] > 0 and b != question.brand), key=lambda b: -scores[b])
        asked = [question.brand] if question.brand else []
        tones = {brand: self._effects("tone", brand, levels) / self._spread for brand in (*asked, *named)}
        return {brand: (tone > _NEUTRAL) - (tone < -_NEUTRAL) for brand, tone in tones.items()}

    def _effects(self, outcome: str, brand: str, levels: Mapping[str, object]) -> float:
        levels = {**levels, "brand": brand, RESIDUAL: (levels[RESIDUAL], brand)}
        return sum(
            deviation * _normal(self._options.seed, outcome, facets, *[levels[facet] for facet in facets])
            for facets, deviation in self._terms
        )

    def _shifted(self, brand: str, batch: str) -> float:
        shift = self._shift
        if shift is None or shift.brand not in (None, brand):
            return 0.0
        return shift.by * (batch in ([shift.batch] if isinstance(shift.batch, str) else shift.batch))

    def _page(self, call: Call, brand: str | None) -> str:
        # Squared, so that a few sites get most citations.
        site = _SITES[int(len(_SITES) * self._uniform("site", _key(call), brand) ** 2)]
        return f"https://{site}.example/page-{1 + int(_PAGES_A_SITE * self._uniform('page', _key(call), brand))}"

    def _pick(self, chances: Mapping[str, float], *key: object) -> str | None:
        left = self._uniform(*key)
        for name, chance in chances.items():
            if (left := left - chance) < 0:
                return name
        return None

    def _uniform(self, *key: object) -> float:
        return _hashed(self._options.seed, *key)


def parse(raw: bytes) -> Reply:
    reply = json.loads(raw)
    status = Status(reply["status"])
    return Reply(
        status=status,
        text=reply["text"],
        cited=tuple(reply["cited"]),
        retrieved=tuple(reply["retrieved"]),
        model=reply["model"],
        usage=Usage(**reply["usage"]),
        detail=None if status is Status.OK else f"A simulated failure ({status}).",
    )


def _hashed(*key: object) -> float:
    """Strictly between 0 and 1. `ascii`, because `repr` varies with Python's Unicode tables."""
    return (int.from_bytes(blake2b(ascii(key).encode(), digest_size=6).digest()) + 0.5) / 2**48


@lru_cache(maxsize=2**14)  # most effects are shared by many calls
def _normal(*key: object) -> float:
    return _normal_quantile(_hashed(*key))


def _key(call: Call) -> str:
    q = call.question
    return ascii((q.model.name, q.prompt_id, q.text, q.language, q.search, q.country, call.repeat, call.batch))
