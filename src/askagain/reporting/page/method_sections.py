"""The sections for whoever checks the work: the quality of the data, and the methods."""

from askagain.reporting import scores, thresholds
from askagain.reporting.blocks import Table
from askagain.reporting.page.findings import Findings, are_independent
from askagain.reporting.page.opening import round_name
from askagain.reporting.page.parts import Exhibit, Section
from askagain.reporting.words import counted, listed, named, plural, sentence

_DEPENDENT = "Repeated answers do not look independent, as when they are cached. The noise may be larger than shown."


def cautions(found: Findings) -> list[str]:
    """What a reader must know before trusting the opening."""
    simulated = [f"{note} They say nothing about real ones." for note in found.notes if note.endswith("are simulated.")]
    return [*simulated, *found.cautions, *[_DEPENDENT] * (not are_independent(found.checks))]


def quality_section(found: Findings) -> Section:
    paragraphs, tables, wanted = [], list[Table](), []
    rule = "A failed, refused or empty answer counts as missing, never as a brand not being named."
    if found.failed:
        reasons = listed(f"{number:,} {named(status)}" for status, number in found.failed.items())
        paragraphs.append(f"{counted(sum(found.failed.values()), 'call')} gave no usable answer: {reasons}. {rule}")
    else:
        paragraphs.append(
            "No call failed." if found.failed is not None else f"{rule} Any that were left out are in the notes."
        )
    if found.checks:
        tables += [block for block in thresholds.check_blocks(found.checks) if isinstance(block, Table)]
        passed = "The checks found no sign that repeated answers depend on each other, as cached ones would."
        if not all(check.passed for check in found.checks):
            passed = "A few answers are copies of another, as if cached. They are too few to change the results much."
        paragraphs.append(passed if are_independent(found.checks) else _DEPENDENT)
    else:
        wanted.append(
            "To check that repeats are independent, ask each question at least four times, and keep each answer."
        )
    if found.audit is None:
        wanted.append("To see which spellings were counted as a mention, keep each answer's text, and name the brands.")
    else:
        blocks = scores.audit_blocks(found.audit, whole=False, hint="")
        tables += [_without_empty_columns(block) for block in blocks if isinstance(block, Table)]
        varied = any(form.form != form.brand for form in found.audit.forms)
        paragraphs.append(
            "Brands were found in the text by rules"
            + (", also in the forms below." if varied else ", and only as they are spelled here.")
        )
        paragraphs += [block for block in blocks if isinstance(block, str)]
    if found.notes:
        tables.append(Table("Notes on reading the data", ["note"], [[note] for note in found.notes]))
    return Section("quality", "Can the data be trusted?", [Exhibit(None, paragraphs, tables)], wanted)


def _without_empty_columns(table: Table) -> Table:
    columns = [column for column in zip(table.header, *table.rows, strict=True) if any(column[1:])]
    header, *rows = zip(*columns, strict=True)
    return Table(table.title, header, rows, table.labels)


def methods(found: Findings) -> str:
    """One paragraph that says what was done to these data, and nothing that was not."""
    dates, tool = (
        f" ({'the latest round, ' * found.latest_round}{found.dates})" if found.dates else "",
        f"askagain {found.version} (seed {found.seed})",
    )
    parts = [f"We analysed {counted(found.answers, 'answer')}{dates} with {tool}."]
    parts.append("Failed, refused and empty answers were treated as missing.")
    parts += ["Brand mentions were identified by rule-based matching of names."] * (found.audit is not None)
    if (standing := found.standing) is not None:
        words = standing.words
        parts.append(sentence(f"In the scored table, {standing.description}"))
        parts.append(
            f"The variance of {words.measure} was decomposed by restricted maximum likelihood, in a linear model on "
            "the observed scale with a random effect for every estimable term (generalizability theory). Intervals "
            "come from generalized pivots on the mean squares, widened by a jackknife over the facets' levels where "
            "the outcome is not Gaussian, and treat every facet as sampled."
        )
        if standing.sensitivity and (others := [fit.family for fit in standing.sensitivity.fits[1:]]):
            parts.append(f"As a sensitivity check, the analysis was repeated with the {listed(others)} likelihood.")
        if standing.leads:
            sampled = {lead.sampled for lead in standing.leads}
            units = " or ".join(sorted(plural(words.nouns[name]) if name else "questions" for name in sampled))
            groups = f", Bonferroni-corrected for {counted(len(standing.leads), words.group)}" * (
                len(standing.leads) > 1
            )
            parts.append(
                f"Plausible ranks are 95% intervals from the posterior of the {words.object} effects. A lead was "
                f"declared only if the first {words.object} exceeded every other in a two-sided paired t test at the "
                f"5% level, with {units} as the units{groups}."
            )
    if found.budget:
        limit = "cost" if found.budget.writer.planner.priced else "number of queries"
        parts.append(
            "A decision study projected the components to other designs, and searched for the most precise one "
            f"within the observed {limit}, languages and models."
        )
    if found.thresholds:
        parts.append(
            "Thresholds are the 95th percentile of the absolute difference between two samples of the same questions."
        )
        parts += ["Rank stability is the Spearman correlation between simulated pairs of such samples."] * bool(
            found.thresholds.rank_stability
        )
    if (movement := found.movement) is not None:
        parts.append(
            f"Changes from {round_name(movement.before.name)} to {round_name(movement.after.name)} were tested "
            "by stratified permutation tests (exact or by saddlepoint approximation) on the questions common to both, "
            f"with Holm's correction for {counted(movement.tested, 'test')}."
        )
    if (history := found.history) is not None and history.can_alarm:
        parts.append(
            f"Each series was monitored by {history.period} for a step beyond AR(1) drift, with a 5% chance of any "
            f"false alarm spread over all series and {counted(history.horizon, history.period)}."
        )
    return " ".join(parts)
