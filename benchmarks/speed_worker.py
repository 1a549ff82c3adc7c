"""One Python contender of the speed benchmark: speed_worker.py CONTENDER FILE MODEL.

It loads the table and prints its version. Then it answers each line on stdin with a timed fit, as JSON.
MODEL is a formula for a peer, and decompose's keywords in JSON for askagain.
Imports are local because the peers and askagain needn't share an environment.
"""

import json
import re
import sys
import time
import warnings
from collections.abc import Callable
from importlib.metadata import version

Fit = Callable[[], float]


def askagain_fit(library: str, path: str, keywords: dict) -> Fit:
    import askagain

    if library == "pandas":
        import pandas as pd

        table = pd.read_csv(path)
    else:
        import polars as pl

        table = pl.read_csv(path, infer_schema_length=None)

    def fit() -> float:
        result = askagain.decompose(table, **keywords)
        # Were the components computed lazily, they would still be on the clock.
        list(result.components)
        return result.reml_criterion

    return fit


def peer_table(path: str, formula: str):
    """The formula's columns, with the labels already made categories, off the clock."""
    import pandas as pd

    outcome, *facets = dict.fromkeys(re.findall(r"[A-Za-z_]\w*", formula))
    return pd.read_csv(path, usecols=[outcome, *facets], dtype=dict.fromkeys(facets, "category"))


def glmm_fit(path: str, formula: str) -> Fit:
    import glmm

    table = peer_table(path, formula)
    # Its formulas join at most two columns, so longer terms get a column of their own, off the clock.
    for term in re.findall(r"\w+(?::\w+){2,}", formula):
        column = term.replace(":", "_by_")
        table[column] = table.groupby(term.split(":"), observed=True).ngroup().astype("category")
        formula = formula.replace(f"(1 | {term})", f"(1 | {column})")
    # Degrees of freedom for a test of the mean are work that we don't do either.
    return lambda: -2 * glmm.fit(table, formula, reml=True, satterthwaite=False).loglik


def mixedlm_fit(path: str, formula: str) -> Fit:
    import mixedlm

    table = peer_table(path, formula)
    # As for lme4: the derivatives at the optimum change no estimate.
    control = mixedlm.lmerControl(calc_derivs=False)
    return lambda: mixedlm.lmer(formula, table, REML=True, control=control).REMLcrit()


def main(contender: str, path: str, model: str) -> None:
    # The peers warn of every variance at zero.
    warnings.simplefilter("ignore")
    package, _, library = contender.partition("-")
    if package == "askagain":
        fit = askagain_fit(library, path, json.loads(model))
    else:
        fit = {"glmm": glmm_fit, "mixedlm": mixedlm_fit}[package](path, model)

    # askagain may run from a checkout, without being installed.
    release = sys.modules[package].__version__ if package == "askagain" else version(package)
    print(json.dumps({"version": release}), flush=True)
    for _ in sys.stdin:
        start = time.perf_counter()
        criterion = float(fit())
        print(json.dumps({"seconds": time.perf_counter() - start, "criterion": criterion}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
