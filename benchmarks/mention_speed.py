"""Time the matcher against a case-insensitive regular-expression alternation, and watch its memory.

The answers are the real ones of consumer-products (github.com/amplifying-ai/ai-product-bench, MIT) and project-tools
(github.com/chirag23177/geo-probe, MIT), joined and cut to 3,000 characters. The brands are the ones named most often.
Exits with 1 if a target is missed.
"""

import argparse
import json
import random
import re
import resource
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from askagain.scoring.audit import Audit
from askagain.scoring.brands import read_brands
from askagain.scoring.matching.folding import fold
from askagain.scoring.mentions import Matcher

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
TARGETS = {20: 2, 500: 10}
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
LENGTH = 3_000
CHUNK = 2_000
MOST_GROWTH_MB = 20


def read_answers(path: Path) -> list[dict]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def commonest_brands(answers: list[dict], count: int) -> list[str]:
    named = Counter(name for answer in answers for name in answer.get("brands") or () if name and name[0].isalnum())
    distinct = {fold(" ".join(name.split())): name for name, _ in reversed(named.most_common())}
    names = sorted(distinct.values(), key=lambda name: (-named[name], name))
    # The data's own lists hold too few, so names that occur nowhere fill the rest.
    generator = random.Random(0)
    invented = ["".join(generator.choices(SYLLABLES, k=4)).title() for _ in range(count)]
    return list(dict.fromkeys(["Asana", "Trello", "ClickUp", "Notion", *names, *invented]))[:count]


def chunks(corpus: str, answers: int) -> Iterator[list[str]]:
    generator = random.Random(0)
    for done in range(0, answers, CHUNK):
        starts = [generator.randrange(len(corpus) - LENGTH) for _ in range(min(CHUNK, answers - done))]
        yield [corpus[start : start + LENGTH] for start in starts]


def peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def measure(names: list[str], corpus: str, answers: int, regex_share: float) -> dict[str, float]:
    alternation = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    regex = re.compile(rf"\b(?:{alternation})\b", re.IGNORECASE)
    brands = read_brands(names)
    began = time.process_time()
    matcher, audit = Matcher(brands), Audit(brands)
    ours, auditing, theirs = time.process_time() - began, 0.0, 0.0
    mentions, regex_answers, peaks = 0, 0, []
    for texts in chunks(corpus, answers):
        sample = texts[: max(1, round(len(texts) * regex_share))]
        began = time.process_time()
        matches = matcher.find(texts)
        matched = time.process_time()
        audit.add(texts, None, matches)
        audited = time.process_time()
        for text in sample:
            [match.span() for match in regex.finditer(text)]
        theirs += time.process_time() - audited
        ours += matched - began
        auditing += audited - matched
        mentions += len(matches)
        regex_answers += len(sample)
        peaks.append(peak_mb())
    return {
        "mentions": mentions / answers,
        "ours": ours,
        "audit": auditing,
        "regex": theirs * answers / regex_answers,
        "early": peaks[len(peaks) // 5],
        "last": peaks[-1],
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--answers", type=int, default=100_000)
    parser.add_argument("--regex-share", type=float, default=0.02, help="the slow regex is timed on this share, scaled")
    options = parser.parse_args()
    answers = [
        answer
        for name in ("consumer-products", "project-tools")
        for answer in read_answers(options.data / name / "answers.jsonl")
    ]
    corpus = "\n\n".join(answer["text"] or "" for answer in answers)
    print(
        "| Brands | Mentions an answer | Matcher | Regex | Ratio | Target | Audit | Peak MB: at a fifth, at the end |"
    )
    print("|---|---|---|---|---|---|---|---|")
    missed = False
    for count, target in TARGETS.items():
        names = commonest_brands(answers, count)
        run = measure(names, corpus, options.answers, options.regex_share)
        ratio = run["regex"] / run["ours"]
        missed |= ratio < target or run["last"] - run["early"] > MOST_GROWTH_MB
        print(
            f"| {len(names)} | {run['mentions']:.1f} | {run['ours']:.1f} s | {run['regex']:.1f} s | {ratio:.1f}x "
            f"| {target}x | {run['audit']:.1f} s | {run['early']:.0f}, {run['last']:.0f} |"
        )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
