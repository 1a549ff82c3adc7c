"""Time scoring against a case-insensitive regular-expression alternation, and watch the command's memory.

The answers are the real ones of consumer-products (github.com/amplifying-ai/ai-product-bench, MIT) and project-tools
(github.com/chirag23177/geo-probe, MIT), joined and cut to 3,000 characters. The brands are the ones named most often.
The regex is timed on 2% of the answers, and scaled. Peak memory is read from /proc, so it needs Linux.

    python benchmarks/mention_speed.py [ANSWERS]
"""

import json
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from time import perf_counter

import polars as pl

import askagain
from askagain.scoring.brands import read_brands
from askagain.scoring.matching.folding import fold
from askagain.scoring.mentions import Matcher

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
LENGTH = 3_000
COMMAND = """
import atexit, sys
from askagain.cli import main
atexit.register(lambda: print(open("/proc/self/status").read(), file=sys.stderr))
main()
"""


def real_answers():
    files = (DATA / name / "answers.jsonl" for name in ("consumer-products", "project-tools"))
    return [json.loads(line) for file in files for line in file.read_bytes().splitlines()]


def commonest_brands(answers, count):
    named = Counter(name for answer in answers for name in answer.get("brands") or () if name and name[0].isalnum())
    distinct = {fold(" ".join(name.split())): name for name, _ in reversed(named.most_common())}
    names = sorted(distinct.values(), key=lambda name: (-named[name], name))
    # The data's own lists hold too few, so names that occur nowhere fill the rest.
    generator = random.Random(0)
    invented = ["".join(generator.choices(SYLLABLES, k=4)).title() for _ in range(count)]
    return list(dict.fromkeys(["Asana", "Trello", "ClickUp", "Notion", *names, *invented]))[:count]


def timed(work):
    start = perf_counter()
    result = work()
    return perf_counter() - start, result


def command(file, names):
    """Its peak memory in MB."""
    (brands := file.with_name("brands.txt")).write_text("\n".join(names), encoding="utf-8")
    arguments = [sys.executable, "-c", COMMAND, "score", file, "--brands", brands]
    return (
        int(
            re.search(r"VmHWM:\s*(\d+)", subprocess.run(arguments, check=True, capture_output=True, text=True).stderr)[
                1
            ]
        )
        // 1000
    )


def measure(names, texts, whole, fifth):
    regex = re.compile(rf"\b(?:{'|'.join(map(re.escape, sorted(names, key=len, reverse=True)))})\b", re.IGNORECASE)
    theirs = 50 * timed(lambda: [[match.span() for match in regex.finditer(text)] for text in texts[::50]])[0]
    matcher, matches = timed(lambda: Matcher(read_brands(names)).find(texts))
    frame = pl.DataFrame({"text": texts})
    library = timed(lambda: str(askagain.score(frame, brands=names)))[0]
    from_file, peak = timed(lambda: command(whole, names))
    ours = " | ".join(f"{seconds:.1f} s, {theirs / seconds:.1f}x" for seconds in (matcher, library, from_file))
    memory = f"{command(fifth, names)}, {peak}"
    print(f"| {len(names)} | {len(matches) / len(texts):.1f} | {theirs:.0f} s | {ours} | {memory} |")


if __name__ == "__main__":
    answers, generator = real_answers(), random.Random(0)
    corpus = "\n\n".join(answer["text"] or "" for answer in answers)
    starts = [generator.randrange(len(corpus) - LENGTH) for _ in range(int(sys.argv[1]) if sys.argv[1:] else 100_000)]
    texts = [corpus[start : start + LENGTH] for start in starts]
    print("| Brands | Mentions an answer | Regex | Matcher | `score` of a frame | The command | MB: a fifth, all |")
    print("|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as folder:
        whole, fifth = Path(folder, "all.jsonl"), Path(folder, "fifth.jsonl")
        pl.DataFrame({"text": texts}).write_ndjson(whole)
        pl.DataFrame({"text": texts[::5]}).write_ndjson(fifth)
        for count in (20, 500):
            measure(commonest_brands(answers, count), texts, whole, fifth)
