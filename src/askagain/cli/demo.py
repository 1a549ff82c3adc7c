import os
import shlex
from collections.abc import Mapping
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Annotated

import askagain
from askagain.cli import options
from askagain.cli.options import option
from askagain.cli.output import to_json
from askagain.paths import user_path

FOLDER, STUDY, STORE, REPORT = "askagain-demo", "study.toml", "study.sqlite", "report.html"
# The published brand variance is so small that a simulated study often estimates it at zero.
BRAND_VARIANCE = 0.004


def demo(
    out: Annotated[Path | None, option(f"Leave the files here. Default: {FOLDER}.", "DIR")] = None,
    seed: options.Seed = 0,
) -> None:
    """What does this do? A simulated study, offline."""
    from askagain.api.options import checked_seed
    from askagain.cli.demo_story import story_of
    from askagain.cli.demo_study import collect_weeks

    seed = checked_seed(seed)
    try:
        with TemporaryDirectory(prefix="askagain-") as scratch:
            study = Path(scratch, STUDY)
            planted = collect_weeks(study, seed)
            report = askagain.report(study, title="Parcel carriers in AI answers (simulated data)")
            story = story_of(planted, askagain.score(study), report)
            files = {name: Path(scratch, name).read_bytes() for name in (STUDY, STORE)}
        files |= {REPORT: report.html.encode(), **_sample_tables(seed)}
        folder = _free_folder(files) if out is None else user_path(out)
        _save(files, folder)
    except OSError as error:
        raise askagain.AskAgainError(
            f"Cannot write {error.filename or 'the files'}: {error.strerror}. Choose another --out."
        ) from None
    print(story, _next_steps(folder), sep="\n\n")


def _sample_tables(seed: int) -> dict[str, bytes]:
    """For the manual's examples: a study of the paper's shape, and a weekly panel. Neither is the story's study."""
    from askagain.api.simulate import PAPER_VARIANCES
    from askagain.api.simulate_panel import as_answers

    study = askagain.simulate(variances={**PAPER_VARIANCES, "brand": BRAND_VARIANCE}, seed=seed)
    weeks = askagain.simulate_panel(weeks=16, drift=0.01, shift=-0.15, shift_week=13, pages=60, seed=seed)
    before, after = (weeks.filter(weeks["date"] == weeks["date"][row]) for row in (0, -1))
    tables = {"study": study, "weeks": weeks, "before": before, "after": after, "answers": as_answers(before)}
    files = {f"simulated-{name}.csv": table.write_csv().encode() for name, table in tables.items()}
    return {**files, "simulated-components.json": f"{to_json(askagain.decompose(study, seed=seed))}\n".encode()}


def _clash(files: Mapping[str, bytes], folder: Path) -> Path | None:
    """What saving would replace."""
    if os.path.lexists(folder) and not folder.is_dir():
        return folder
    for name, content in files.items():
        path = folder / name
        if os.path.lexists(path) and not (path.is_file() and path.read_bytes() == content):
            return path
    return None


def _free_folder(files: Mapping[str, bytes]) -> Path:
    if not os.access(".", os.W_OK):
        return Path(mkdtemp(prefix=f"{FOLDER}-"))
    folders = (Path(FOLDER if number == 1 else f"{FOLDER}-{number}") for number in count(1))
    return next(folder for folder in folders if _clash(files, folder) is None)


def _save(files: Mapping[str, bytes], folder: Path) -> None:
    from askagain.tables.writing import write_file

    if path := _clash(files, folder):
        raise askagain.AskAgainError(f"{path} exists with other contents. Choose another --out.")
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        if not (path := folder / name).exists():
            write_file(partial(bytes, content), path, [path.suffix])


def _next_steps(folder: Path) -> str:
    from askagain.cli.demo_study import BATCHES, JOINING_WEEK
    from askagain.reporting.blocks import printable

    study = folder.absolute() / STUDY if str(folder).startswith("-") else folder / STUDY
    quoted = shlex.quote(str(study))
    joining = ",".join(BATCHES[JOINING_WEEK - 2 : JOINING_WEEK])
    return printable(
        f"Open {folder / REPORT} in a browser: it is the page for a client.\n"
        "The study and its answers are beside it. Next, try:\n"
        f"  askagain monitor {quoted} --metrics visibility\n"
        f"  askagain compare {quoted} --metrics visibility --between {joining}\n"
        f"  askagain compare {quoted} --metrics visibility --by model\n"
        f"  askagain plan {quoted} --where batch={BATCHES[-1]} --fixed model,language --margin 0.05\n"
        "For your own data, `askagain report FILE` reads an export, and `askagain init` starts a study."
    )
