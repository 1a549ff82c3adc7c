"""How often the report calls a lead real, in simulated studies. Run: python benchmarks/lead_rates.py"""

import numpy as np
from scipy.special import expit

from askagain.change.lead import paired_p_values

STUDIES, REPEATS = 4000, 5
PROMPT_SPREAD = 1.0  # of a brand's logit from one prompt to the next
CASES = {
    "2 equal brands, 6 prompts": ([0, 0], 6),
    "2 equal brands, 25 prompts": ([0, 0], 25),
    "2 equal, rarely named brands, 100 prompts": ([-4.5, -4.5], 100),
    "2 equal brands ahead of 18 others, 25 prompts": ([1, 1, *[-1] * 18], 25),
    "20 equal brands, 25 prompts": ([0] * 20, 25),
    "60% against 40%, 25 prompts": ([0.5, -0.5], 25),
    "60% against 40%, 100 prompts": ([0.5, -0.5], 100),
}


def rate(logits, prompts, generator):
    shape, real = (len(logits), prompts, REPEATS), 0
    brand, prompt, _ = (codes.ravel() for codes in np.indices(shape))
    for _ in range(STUDIES):
        chances = expit(np.reshape(logits, (-1, 1, 1)) + PROMPT_SPREAD * generator.normal(size=(*shape[:2], 1)))
        named = (generator.random(shape) < chances).astype(float)
        leads = np.arange(len(logits)) == named.sum(axis=(1, 2)).argmax()
        real += paired_p_values(named.ravel(), brand, prompt, prompt, leads)[~leads].max() <= 0.05
    return real / STUDIES


if __name__ == "__main__":
    for name, case in CASES.items():
        print(f"| {name} | {rate(*case, np.random.default_rng(0)):.1%} |")
