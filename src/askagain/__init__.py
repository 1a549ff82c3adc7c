"""Where the noise in LLM brand answers comes from, what to buy next, and whether a change is real."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from askagain.errors import AskAgainError

if TYPE_CHECKING:
    from askagain.api.collect import collect
    from askagain.api.collection import Collection, DryRun
    from askagain.api.compare import compare
    from askagain.api.comparison import Comparison
    from askagain.api.decompose import decompose
    from askagain.api.decomposition import Decomposition
    from askagain.api.init import init
    from askagain.api.monitor import monitor
    from askagain.api.monitoring import Monitoring
    from askagain.api.plan import plan
    from askagain.api.planning import Plan
    from askagain.api.rate_threshold import Threshold
    from askagain.api.report import report
    from askagain.api.report_result import Report
    from askagain.api.score import score
    from askagain.api.scored_answers import ScoredAnswers
    from askagain.api.simulate import simulate
    from askagain.api.simulate_panel import simulate_panel
    from askagain.api.threshold import threshold
    from askagain.api.thresholds import Thresholds
    from askagain.scoring.brands import Brand

__version__ = "0.1.0"
__all__ = [
    "AskAgainError",
    "Brand",
    "Collection",
    "Comparison",
    "Decomposition",
    "DryRun",
    "Monitoring",
    "Plan",
    "Report",
    "ScoredAnswers",
    "Threshold",
    "Thresholds",
    "collect",
    "compare",
    "decompose",
    "init",
    "monitor",
    "plan",
    "report",
    "score",
    "simulate",
    "simulate_panel",
    "threshold",
]

# Imported on first use, so that `askagain --help` does not wait for NumPy and polars.
_MODULES = {
    "decompose": "api.decompose",
    "Decomposition": "api.decomposition",
    "collect": "api.collect",
    "Collection": "api.collection",
    "DryRun": "api.collection",
    "plan": "api.plan",
    "Plan": "api.planning",
    "threshold": "api.threshold",
    "Threshold": "api.rate_threshold",
    "Thresholds": "api.thresholds",
    "compare": "api.compare",
    "Comparison": "api.comparison",
    "init": "api.init",
    "monitor": "api.monitor",
    "Monitoring": "api.monitoring",
    "report": "api.report",
    "Report": "api.report_result",
    "Brand": "scoring.brands",
    "score": "api.score",
    "ScoredAnswers": "api.scored_answers",
    "simulate": "api.simulate",
    "simulate_panel": "api.simulate_panel",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"askagain.{_MODULES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
