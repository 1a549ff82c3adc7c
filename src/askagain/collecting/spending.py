"""The cap. A call's highest cost is set aside before it is sent, and corrected when its real cost is known."""

import sqlite3
from collections.abc import Iterable
from math import isfinite

from askagain.collecting.batches import Batch
from askagain.collecting.providers import costs
from askagain.collecting.records import Model, Question, Reply, Status
from askagain.errors import AskAgainError

_ROUNDING = 1e-9  # so that ten calls at 0.1 fit a cap of 1


class Purse:
    def __init__(self, cap: float | None, spent: float) -> None:
        self.cap, self.spent, self._reserved = cap, spent, 0.0
        self.has_unknown = False
        self._surprises: dict[str, float] = {}

    def most_cost(self, question: Question) -> float | None:
        most = costs.most_cost(question)
        return most if most is None else max(most, self._surprises.get(question.model.name, 0.0))

    def allows(self, amount: float | None) -> bool:
        if self.cap is None or amount == 0:
            return True
        return amount is not None and self.spent + self._reserved + amount <= self.cap + _ROUNDING

    def reserve(self, amount: float | None) -> None:
        self._reserved += amount or 0.0

    def settle(self, model: Model, reserved: float | None, cost: float | None) -> None:
        """A call of unknown cost is taken to have cost the most that it could."""
        self._reserved -= reserved or 0.0
        self.spent += (reserved or 0.0) if cost is None else cost
        self.has_unknown |= cost is None and reserved is None
        if cost is not None and reserved is not None and cost > reserved + _ROUNDING:
            self._surprises[model.name] = max(cost, self._surprises.get(model.name, 0.0))

    def notes(self) -> list[str]:
        return [
            f"A call to {name} cost ${cost:.4g}, more than its prices and limits allow for. That much was set aside "
            "for each later call. Check its price in the study."
            for name, cost in self._surprises.items()
            if self.cap is not None
        ]


def cost_of(model: Model, reply: Reply) -> float | None:
    """A broken reply's usage may be incomplete, and no figure from a server may give money back."""
    if reply.status is Status.ERROR and reply.usage.cost is None:
        return None
    cost = costs.cost(model, reply)
    return cost if cost is not None and isfinite(cost) and cost >= 0 else None


def charged(connection: sqlite3.Connection, batch: Batch) -> float:
    return float(connection.execute("SELECT total(charged) FROM calls WHERE batch = ?", (batch.id,)).fetchone()[0])


def require_prices(questions: Iterable[Question]) -> None:
    if unknown := dict.fromkeys(question.model.name for question in questions if costs.most_cost(question) is None):
        raise AskAgainError(
            f"There is a cap, but the price of {', '.join(unknown)} is unknown, so the cap could not be kept. "
            "Add price = { input = 1.0, output = 5.0 } to the model (dollars for a million tokens; 0 if it is free), "
            "or remove the cap."
        )
