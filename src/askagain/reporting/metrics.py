"""How each metric and its changes are written."""

from askagain.change.observations import RANK, SHARES
from askagain.change.records import Group
from askagain.reporting.words import shortened, significant

KIND_NOUNS = {"brand": "brand", "domain": "site", "url": "page"}
_KINDS = {"domain": " of domains", "url": " of pages"}


def metric_name(metric: str) -> str:
    return metric.replace("_", " ") if metric in SHARES else metric


def metric_title(metric: str, kind: str) -> str:
    name = metric_name(metric)
    unit = ", in % and points" if metric in SHARES else " (1 is named first)" if metric == RANK else ""
    return f"{name[0].upper()}{name[1:]}{_KINDS.get(kind, '')}{unit}"


def figure(metric: str, value: float | None, sign: str = "") -> str:
    """A share as a percentage, without the sign for it."""
    if value is None:
        return "-"
    if metric in SHARES:
        return f"{100 * value:{sign}z.{2 if 0 < abs(value) < 0.00095 else 1}f}"
    if 0 < abs(value) < 0.005 and metric not in (RANK, "sentiment"):
        return "+" * bool(sign and value > 0) + significant(value, 2)
    return f"{value:{sign}z,.2f}"


def level(metric: str, value: float) -> str:
    return figure(metric, value) + "%" * (metric in SHARES)


def amount(metric: str, value: float) -> str:
    return figure(metric, abs(value)) + " points" * (metric in SHARES)


def span(metric: str, lower: float | None, upper: float | None) -> str:
    return "-" if lower is None else f"{figure(metric, lower, '+')} to {figure(metric, upper, '+')}"


def moved(metric: str, difference: float) -> str:
    if metric == RANK:
        return "worsened" if difference > 0 else "improved"
    return "rose" if difference > 0 else "fell"


def group_cells(group: Group) -> list[str]:
    return [shortened(value) or "(empty)" for value in group.values()]


def movement(subject: str, metric: str, group: Group, before: float, after: float) -> str:
    where = f" ({', '.join(group_cells(group))})" if group else ""
    return (
        f"the {metric_name(metric)} of {shortened(subject, 70)}{where} {moved(metric, after - before)} "
        f"from {level(metric, before)} to {level(metric, after)}"
    )
