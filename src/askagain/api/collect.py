"""`collect`: ask the models for me."""

import os
import sys
from contextlib import suppress
from math import isfinite
from pathlib import Path

from askagain import __version__
from askagain.api.collection import Collection, DryRun, Interrupted
from askagain.collecting.batches import batch_name
from askagain.collecting.collector import Collector, Providers, check_before_spending
from askagain.collecting.estimate import estimate
from askagain.collecting.store import locked_store
from askagain.collecting.study import GivenStudy, Study, read_study
from askagain.errors import AskAgainError
from askagain.paths import user_path
from askagain.reporting.blocks import printable
from askagain.reporting.words import counted
from askagain.store_format import store_beside

PATIENCE = 30.0  # seconds for which an unattended run holds replies that a full disk will not take


def collect(
    study: GivenStudy,
    *,
    batch: str | None = None,
    dry_run: bool = False,
    cap: float | None = None,
    store: str | os.PathLike[str] | None = None,
    seed: int = 0,
) -> Collection | DryRun:
    """Buys the answers that a batch lacks, and then the judge's verdicts. No stored answer is bought again.

    Args:
        study: The path of a study file, or a mapping with the same keys.
        batch: The batch to add or finish. "today", "this-week" and "this-month" name it by the date in UTC.
            By default the latest.
        dry_run: Only say what would be bought, and what it could show. Needs no key, and writes nothing.
        cap: The most dollars for this batch, over all its runs, in place of the study's cap.
        store: The SQLite file. By default the study file's name with .sqlite.
        seed: For the order of the calls.

    Raises:
        AskAgainError: For a mistake in the study, a missing key or an unknown model.
        KeyboardInterrupt: After the calls in flight are saved.
    """
    study = read_study(study)
    name, limit = None if batch is None else batch_name(batch), study.cap if cap is None else _dollars(cap)
    if not isinstance(seed, int) or seed < 0:
        raise AskAgainError(f"--seed must be a whole number from 0, not {seed!r}.")
    providers = Providers(study, __version__)
    if dry_run:
        return _dry_run(
            study, providers, None if store is None and study.path is None else _path(study, store), name, limit
        )
    path = _path(study, store)
    if not path.exists():
        check_before_spending(study, study.models, limit)
    with locked_store(path, _say) as opened:
        is_attended = sys.stderr is not None and sys.stderr.isatty()
        collector = Collector(opened, study, providers, name, limit, _say, float("inf") if is_attended else PATIENCE)
        collector.run(seed)
        result = _collection(collector, path)
    if collector.was_interrupted:
        raise Interrupted(result)
    return result


def _collection(collector: Collector, path: Path) -> Collection:
    runner, notes = collector.runner, [*collector.editions.notes, *collector.purse.notes()]
    if collector.lost:
        notes.append(
            f"An earlier run ended with {counted(collector.lost, 'call')} in flight. Their cells were open again, and "
            "what they may have cost counts against the cap."
        )
    if runner.unsaved:
        notes.append(f"Could not save {counted(runner.unsaved, 'reply')}. The next run buys them again.")
    models, spent = collector.tallies()
    return Collection(
        store=os.fspath(path),
        batch=collector.batch.name,
        bought=runner.done,
        spent=spent,
        cap=collector.purse.cap,
        models=models,
        judge=collector.judge_tally(),
        stopped=runner.stopped,
        notes=tuple(notes),
    )


def _dry_run(study: Study, providers: Providers, path: Path | None, batch: str | None, cap: float | None) -> DryRun:
    from askagain.api.study_power import detectable_change

    found = estimate(study, providers, path, batch)
    notes = [*found.notes]
    try:
        check_before_spending(study, study.models, cap)
    except AskAgainError as error:
        notes.append(f"A real run would stop before its first call. {error}")
    return DryRun(found.batch, found.spent, cap, found.models, found.judge, detectable_change(study), tuple(notes))


def _path(study: Study, store: str | os.PathLike[str] | None) -> Path:
    if store is not None:
        return user_path(store)
    if study.path is None:
        raise AskAgainError('A study that is not a file has no store beside it. Name one: store="study.sqlite".')
    return store_beside(study.path)


def _dollars(given: object) -> float:
    with suppress(ValueError):
        if isfinite(amount := float(str(given))) and amount >= 0:
            return amount
    raise AskAgainError(f"--cap must be a number of dollars, 0 or more, not {given!r}.")


def _say(text: str) -> None:
    """For what cannot wait for the result."""
    with suppress(OSError):  # the log may be on the full disk too
        print(printable(text), file=sys.stderr, flush=True)
