"""Compare the matcher with the labels of the project-tools answers, and print every disagreement.

The answers and their model-made labels are from github.com/chirag23177/geo-probe (MIT). Exits with 1 below 98%.
"""

import argparse
import csv
import json
import re
import sys
from pathlib import Path

from askagain.scoring.brands import read_brands
from askagain.scoring.mentions import Matcher, first_mentions

DATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "project-tools"
TARGET = 0.98


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA, help="folder with answers.jsonl and scored.csv")
    folder = parser.parse_args().data
    with (folder / "answers.jsonl").open(encoding="utf-8") as lines:
        texts = {answer["answer"]: answer["text"] for answer in map(json.loads, lines)}
    with (folder / "scored.csv").open(encoding="utf-8", newline="") as lines:
        labels = [row for row in csv.DictReader(lines) if row["mentioned"]]
    ids, names = list(texts), sorted({row["brand"] for row in labels})
    found = first_mentions(Matcher(read_brands(names)).find(list(texts.values())))
    ranks = {(ids[text], names[brand]): int(rank) for text, brand, rank in zip(*found, strict=True)}

    differing = [row for row in labels if ((row["answer"], row["brand"]) in ranks) != (row["mentioned"] == "1")]
    for row in differing:
        passages = re.findall(rf"(?i).{{0,70}}{row['brand']}.{{0,70}}", texts[row["answer"]])
        print(f"{row['answer']} {row['brand']}: labelled {row['mentioned']}", *passages, sep="\n    ")
    agreement = 1 - len(differing) / len(labels)
    print(f"Mentions: {len(labels) - len(differing)} of {len(labels)} agree ({agreement:.1%})")

    # The labels rank among all products named, so only their order can be compared.
    same_order = 0
    ranked = [row for row in labels if row["rank"] and (row["answer"], row["brand"]) in ranks]
    answers = sorted({row["answer"] for row in ranked})
    for answer in answers:
        rows = sorted((row for row in ranked if row["answer"] == answer), key=lambda row: float(row["rank"]))
        theirs = [row["brand"] for row in rows]
        ours = sorted(theirs, key=lambda brand: ranks[answer, brand])
        same_order += ours == theirs
        if ours != theirs:
            print(f"{answer}: labelled {' '.join(theirs)}; first named {' '.join(ours)}")
    print(f"Order: {same_order} of {len(answers)} answers agree")
    return int(agreement < TARGET)


if __name__ == "__main__":
    sys.exit(main())
