"""The bias of the cell variance: the default quadrature against glmer, on simulated 0/1 studies of the paper's shape.

glmer fits the first few of the same studies, because it is slow and its bias is large.
"""

import argparse
from itertools import product

import numpy as np
from r_fits import fit_in_r, levels_of

import askagain
from askagain.executor import run_all

CELL = "brand:language:model:prompt_id"
OTHERS = {"brand": 1.0, "language": 0.3, "brand:language": 0.4}
# The mean logit, and the variance of an answer that is scored for every brand.
KINDS = {"Common": (-0.9, None), "Rare": (-4.0, None), "Shared answers": (-0.9, 0.3)}


def bias(estimates, truth):
    relative = 100 * (np.array(estimates) / truth - 1)
    return f"{relative.mean():+,.0f} ({relative.std(ddof=1) / np.sqrt(len(relative)):,.0f})"


def compared(kind, repeats, variance, studies, glmer_studies):
    mean, of_answer = KINDS[kind]
    truth = {CELL: variance} | OTHERS | ({"answer": of_answer} if of_answer else {})

    def study(seed):
        shape = {"repeats": repeats, "shared_answers": bool(of_answer)}
        return askagain.simulate(outcome="mentioned", variances=truth, mean=mean, seed=seed, **shape)

    def estimate(seed):
        fit = askagain.decompose(study(seed), family="binomial", terms=list(truth), intervals="none")
        return next(component.variance for component in fit.components if component.term == CELL)

    ours = run_all(estimate, range(studies // 4 if of_answer else studies))
    theirs = fit_in_r([("glmer", levels_of(study(seed), "mentioned", list(truth))) for seed in range(glmer_studies)])
    return f"{bias(ours, variance)} / {bias([fit['variances'][0] for fit in theirs if 'error' not in fit], variance)}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=400)
    parser.add_argument("--glmer-studies", type=int, default=16)
    options = parser.parse_args()
    print("| Outcome | Repeats | Cell variance 1 | 4 | 9 |\n|---|---|---|---|---|")
    for kind, repeats in product(KINDS, (2, 3, 5)):
        row = [compared(kind, repeats, variance, options.studies, options.glmer_studies) for variance in (1, 4, 9)]
        print(f"| {kind} | {repeats} | {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
