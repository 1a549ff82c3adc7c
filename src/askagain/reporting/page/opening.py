"""The four answers that open the page. Each claim rests on a test that allows for how it was picked."""

from collections.abc import Sequence
from dataclasses import replace

from askagain.change.lead import Lead
from askagain.change.records import Alarm, Change
from askagain.reporting import metrics
from askagain.reporting.page.findings import Budget, Findings, History, Movement, Standing
from askagain.reporting.page.parts import Answer
from askagain.reporting.vocabulary import TIMES, Vocabulary
from askagain.reporting.words import counted, listed, named, plural, sentence
from askagain.variance.records import Score

_NAMED_CHANGES = 2
_NEEDS_SCORES = "It takes answers to several prompts, scored for each brand."
_ALIKE = 0.8  # two brands' numbers of answers
_WORTH_A_SWITCH = 0.98  # of today's error variance


def answers(found: Findings) -> list[Answer]:
    return [
        Answer("Who leads?", *_leader(found)),
        Answer("What changed?", *_change(found), "changes", bool(found.movement or found.history)),
        Answer("Where does the noise come from?", *_noise(found.standing), "noise", found.standing is not None),
        Answer("What should we buy next?", *_purchase(found.budget), "budget", found.budget is not None),
    ]


def _leader(found: Findings) -> tuple[str, str, str, bool]:
    standing, domains = found.standing, found.curves("domain")
    if standing is not None:
        return *_standing(standing), "standing", True
    if domains:
        first, *others = domains[:3]
        following = listed(f"{named(each.subject)} ({each.level:.1%})" for each in others)
        text = f"It has {first.level:.1%} of all citations in these answers" + f", ahead of {following}" * bool(others)
        text += ". That is as counted: the lead was not tested, and no brands were ranked."
        return f"{named(first.subject)} is cited most.", text, "sources", True
    return "These data give no ranking.", _NEEDS_SCORES, "standing", False


def _standing(standing: Standing) -> tuple[str, str]:
    words, scores, leads = standing.words, standing.scores, standing.leads
    if len(scores) == 1:
        (only,) = scores
        text = f"Allowing for noise, it is between {words.level(only.fixed_lower)} and {words.level(only.fixed_upper)}"
        text += f" for {words.these}" * bool(words.these) + ". "
        text += (
            f"Track other {plural(words.object)} to see who leads."
            if words.object_column
            else "To see who leads, name the column of what is compared, with --object."
        )
        whose = f"{words.measure} of {named(only.name)}" if words.object_column else f"overall {words.measure}"
        return f"The {whose} is {_level(words, only.score)}.", text
    if not leads:
        return f"No two {plural(words.object)} can be compared.", "Each was asked about with its own questions."
    if scores[0].group is not None:
        return _by_group(leads, words)
    (lead,) = leads
    leader, second = named(lead.leader), named(lead.runner_up)
    ahead, behind = _level(words, lead.score), _level(words, lead.runner_up_score)
    if words.is_rate and words.measure == "visibility":
        text = f"{leader} is named in {ahead} of answers, and {second} in {behind}"
    else:
        text = f"The average {words.measure} of {leader} is {ahead}, and that of {second} is {behind}"
    text += ", allowing for gaps in the data" * is_adjusted(scores[:2], words) + ". "
    if min(sizes := [score.rows for score in scores[:2]]) < _ALIKE * max(sizes):
        text += f"That counts only the answers with a value: {sizes[0]:,} and {sizes[1]:,}. "
    if words.measure not in ("visibility", "sentiment"):
        text += "Lower is better. " if words.is_rank else "Higher is taken to be better. "
    if not lead.real:
        if not lead.enough:
            return "It is too early to name a leader.", text + "There are too few answers to show any lead."
        rivals = listed(map(named, lead.contenders), 4)
        text += f"These answers cannot separate {leader} from {rivals}."
        if all(score.score == lead.score for score in scores):
            return f"No {words.object} leads.", f"All have the same {words.measure}: {ahead}."
        return "The lead is too close to call.", text
    text += (
        f"On the same questions, it beats {'every rival' if len(scores) > 2 else second} by more than chance explains. "
    )
    reach = scope(lead, words)
    if lead.sampled and words.these and scores[0].worst_rank > 1:
        reach += f" With other {words.kinds}, the order may differ."
    headline = f"{leader} leads{' overall' * bool(lead.behind_in)}, and the lead is real"
    return headline + " for these questions" * (not lead.sampled) + ".", text + reach


def is_adjusted(scores: Sequence[Score], words: Vocabulary) -> bool:
    return any(words.level(score.score) != words.level(score.plain_mean) for score in scores)


def _level(words: Vocabulary, value: float) -> str:
    return words.level(value) + words.units.name * (not words.is_rate)


def scope(lead: Lead, words: Vocabulary) -> str:
    text = "The questions are too few to say that it would hold for others."
    if lead.sampled is not None:
        text = f"That holds for {plural(words.nouns[lead.sampled])} like these"
        text += f", on average over {words.these}" * bool(words.these) + "."
    behind = f" In {listed(map(named, lead.behind_in), 4)}, though, a rival is ahead as counted."
    return text + behind * bool(lead.behind_in)


def markets(words: Vocabulary) -> str:
    return f"Each {words.group} is a market of its own: a {words.object} is counted and ranked only where it competes."


def _by_group(leads: Sequence[Lead], words: Vocabulary) -> tuple[str, str]:
    real = [lead for lead in leads if lead.real]
    text = markets(words) + " "
    unproven = "the lead is too close to call" + ", or the answers are too few" * any(not x.enough for x in leads)
    if not real:
        return f"No {words.group} has a clear leader.", f"{text}In each, {unproven}."
    text += sentence(listed((f"{named(lead.leader)} leads in {named(lead.group or '')}" for lead in real), 4))
    text += f" Elsewhere {unproven}." * (len(real) < len(leads))
    text += " " + scope(replace(min(real, key=lambda lead: lead.sampled is not None), behind_in=()), words)
    return f"The lead is real in {len(real):,} of {counted(len(leads), words.group)}.", text


def _change(found: Findings) -> tuple[str, str]:
    if found.history and found.history.can_alarm:
        return _shifts(found.history, found.movement)
    if found.movement is None and "movement" in found.obstacles:
        return "No change could be tested.", "The section on changes says what stood in the way."
    if found.movement is None:
        return "There is nothing to compare with yet.", "Ask the same questions again, in a week or a month."
    movement = found.movement
    rounds = f"From {round_name(movement.before.name)} to {round_name(movement.after.name)}"
    changed = [change for change in movement.changes if change.changed]
    if not movement.tested:
        if movement.changes and all(change.before == change.after for change in movement.changes):
            return "Nothing moved.", f"{rounds}, every figure is the same."
        return "The answers are too few to show a change.", f"{rounds}, no test was possible. Ask more questions."
    if not changed:
        text = f"{rounds}, every difference is small enough to be chance. A change smaller than the noise could hide."
        return "Nothing moved beyond the noise.", text
    first, *others = sorted(changed, key=_importance)
    text = f"{rounds}, {_moves([first, *others])}. That is more than chance explains, allowing for "
    text += f"{counted(movement.tested, 'test')}."
    text += f" At the same time, {listed(movement.version_changes, 3)}." * bool(movement.version_changes)
    return _moved(first, len(others)), text


def _shifts(history: History, movement: Movement | None) -> tuple[str, str]:
    span = counted(len(history.periods), history.period)
    alarmed = {(alarm.subject, alarm.metric) for alarm in history.alarms}
    passing = [c for c in movement.changes if c.changed and (c.subject, c.metric) not in alarmed] if movement else []
    after = ""
    if passing:
        after = f" In the latest round {_moves(sorted(passing, key=_importance), 1)}: more than chance, but no "
        after += "alarm, so it may be an ordinary swing."
    if slides := [each for each in history.series if each.trend]:
        slide = f"the {metrics.metric_name(slides[0].metric)} of {named(slides[0].subject)}"
        after += f" Too gradually for an alarm, {slide} {metrics.moved(slides[0].metric, slides[0].trend or 0)}."
    if not history.alarms:
        return "No sudden shift so far.", f"In {span}, no move went beyond the ordinary ups and downs.{after}"
    latest = sorted(history.alarms, key=lambda alarm: alarm.period, reverse=True)
    first, *others = sorted(latest, key=lambda alarm: _importance(alarm)[:2])
    text = f"From about {first.since}, {_moves([first], 1)}. That is beyond the ordinary ups and downs of these {span}."
    if others:
        same = all(alarm.subject == first.subject for alarm in others)
        text += (
            f" The history has {counted(len(others), 'more alarm')}" + f", also for {named(first.subject)}" * same + "."
        )
    text += f" At about that time, {listed(first.version_changes, 3)}." * bool(first.version_changes)
    return _moved(first, 0), text + after


def _importance(move: Change | Alarm) -> tuple[bool, bool, str, float]:
    return move.kind != "brand", move.metric != "visibility", move.metric, -abs(move.difference)


def _moved(move: Change | Alarm, more: int) -> str:
    text = f"The {metrics.metric_name(move.metric)} of {named(move.subject)} really "
    text += metrics.moved(move.metric, move.difference)
    return text + f", with {counted(more, 'other change')}" * bool(more) + "."


def _moves(moves: Sequence[Change | Alarm], most: int = _NAMED_CHANGES) -> str:
    return ", and ".join(metrics.movement(named(m.subject), m.metric, m.group, m.before, m.after) for m in moves[:most])


def round_name(name: str) -> str:
    return name.replace(" to ", "\N{EN DASH}") if name[:1].isdigit() else name


def _noise(standing: Standing | None) -> tuple[str, str]:
    if standing is None or standing.words.design.queries < 2:
        return "These data cannot say.", _NEEDS_SCORES
    words = standing.words
    noise = sorted((c for c in standing.components if not words.is_signal(c)), key=lambda c: -c.variance)
    if not noise or not noise[0].variance:
        return "No noise shows in these answers.", f"Each {words.object} has the same result in every answer."
    first = noise[0]
    text = f"{sentence(words.meaning(first))} That is about {first.share:.0%} of the variation"
    text += f" (between {first.share_lower:.0%} and {first.share_upper:.0%})"
    if signal := [c for c in standing.components if words.is_signal(c)]:
        text += f". Real differences between {plural(words.object)} are about {sum(c.share for c in signal):.0%}"
    is_clear = all((other.share_upper or 0) < (first.share_lower or 0) for other in noise[1:])
    text += "." + " The estimates are rough, so another source may be larger." * (not is_clear)
    return f"The largest source {'is' if is_clear else 'seems to be'} {words.cause(first)}.", text


def _purchase(budget: Budget | None) -> tuple[str, str]:
    if budget is None:
        return "These data cannot say.", "A plan needs scored answers that vary, from several prompts."
    writer = budget.writer
    best, today = writer.designs[0], writer.today or writer.designs[0]
    nouns = writer.nouns
    text, afterwards = f"Today: {writer.order(today, TIMES)}.\n", ""
    if budget.steps and (step := budget.steps[0]).error_reduction > 0:
        afterwards = f" Beyond that, the best buy is one more {nouns[step.facet]}."
    if writer.planner.goal_error(best) >= _WORTH_A_SWITCH * writer.planner.goal_error(today):
        return "Keep today's design.", f"{text}No other use of that budget does much better.{afterwards}"
    text += f"Recommended: {writer.order(best, TIMES)}.\nAt today's estimates, the margin of error would go from "
    text += f"±{writer.units.number(today.margin)} to {writer.margin(best.margin)}"
    if best.g and today.g and (old := writer.coefficient(today.g)) != (new := writer.coefficient(best.g)):
        text += f", and the reliability of the ranking from {old} to {new} (1 is perfect)"
    more, fewer = (
        listed(plural(nouns[name]) for name, size in best.sizes.items() if sign * (size - today.sizes[name]) > 0)
        for sign in (1, -1)
    )
    headline = ", and ".join([f"more {more}"] * bool(more) + [f"fewer {fewer}"] * bool(fewer))
    return sentence(headline), f"{text}.{afterwards}"
