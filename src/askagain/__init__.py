"""Where the noise in LLM brand answers comes from, and what to buy with the next query budget."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from askagain.errors import AskAgainError

if TYPE_CHECKING:
    from askagain.api.decompose import decompose
    from askagain.api.decomposition import Decomposition
    from askagain.api.plan import plan
    from askagain.api.planning import Plan
    from askagain.api.simulate import simulate

__all__ = ["AskAgainError", "Decomposition", "Plan", "decompose", "plan", "simulate"]

# Imported on first use, so that `askagain --help` does not wait for NumPy and polars.
_MODULES = {
    "decompose": "decompose",
    "Decomposition": "decomposition",
    "plan": "plan",
    "Plan": "planning",
    "simulate": "simulate",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"askagain.api.{_MODULES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
