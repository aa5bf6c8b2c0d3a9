"""From labelled examples to a gate."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from askwhen.core.errors import InputError
from askwhen.core.plural import counted, out_of, verb
from askwhen.core.question import Example, describe
from askwhen.core.scorer import Scorer, Trainable
from askwhen.core.skills.skill import Skill
from askwhen.core.veto import Veto
from askwhen.gate.advice import advise
from askwhen.gate.bulk import Table
from askwhen.gate.costs import costs_of
from askwhen.gate.course import Course
from askwhen.gate.data import Evidence
from askwhen.gate.figures import measure
from askwhen.gate.gate import Gate
from askwhen.gate.memory.people import check_people_apart, has_memory, units_of
from askwhen.gate.options import OptionsLike, completed, read_options
from askwhen.gate.outcomes import play
from askwhen.gate.overlap import check_apart, row_digest, training_digest
from askwhen.gate.probes import take_probes
from askwhen.gate.promise import Promise, needed_for, percent, promise_for
from askwhen.gate.sample import fair_sample
from askwhen.gate.scoring import (
    Judge,
    check_proposer,
    count_looks,
    with_options,
)
from askwhen.gate.skills import SkillsLike, open_skills
from askwhen.gate.sources import sources_of
from askwhen.gate.stake import ACT, StakesLike, check_names
from askwhen.gate.stakes.groups import summaries_by_skill
from askwhen.gate.stakes.levels import behaviour_for
from askwhen.gate.steps import labelled, scope_of
from askwhen.gate.training import train_for
from askwhen.scorers.choice import ScorerLike, choose_scorer
from askwhen.scorers.recall.recall import Recall, encoder_for
from askwhen.scorers.recall.training import unfitted
from askwhen.scorers.vetoes.catalog import VetoLike, open_vetoes, with_defaults

if TYPE_CHECKING:
    from askwhen.rules import Rules


def calibrate(
    examples: Sequence[Example],
    *,
    scorer: ScorerLike | None = None,
    train: Sequence[Example] | None = None,
    rules: "Rules | str | Path | None" = None,
    options: OptionsLike = (),
    skills: SkillsLike = (),
    vetoes: Sequence[VetoLike] = (),
    default_vetoes: bool = True,
    target: float = 0.9,
    confidence: float | None = 0.95,
    policy: str | None = None,
    stakes: StakesLike = "",
    per: str = "episode",
    menu: int = 5,
    compare: bool = False,
    judge: Judge | None = None,
    seed: int = 0,
) -> Gate:
    """Make a gate under which at least `target` of the episodes succeed.

    Args:
        examples: Labelled rows, drawn as later requests will be.
        scorer: A Scorer, a function from a question to its options' probabilities, or a model's
            spec. By default the rows' own scores, or else the embedded scorer.
        train: Rows that the scorer learns from first. Without them, a scorer that needs training
            gets a random half of the examples' episodes, drawn with `seed`.
        rules: Rules, or the path of a rules file. The gate refuses what they forbid.
        options: For every row that has none: a list, or the path of a file with one on each line.
        skills: Function definitions or typed functions, or the path of a JSON list of them.
        vetoes: Further checks that the top option answers the request: `words`, `entailment`, or
            `function(question, option)`, which returns why not to act alone, or None.
        default_vetoes: False switches off `words`, which the embedded scorer comes with.
        confidence: How sure the promise is for these examples; None promises it on average.
        policy: `fewest` questions, KnowNo's `sets`, or `precise`, which promises instead that
            `target` of the episodes with an action taken alone have no wrong one. With
            `skills` the default is `dialogue`, which asks about one argument at a time.
        stakes: For each skill named, its own target, `ask` for always, or `act` for whenever the
            rules allow: a mapping, or text such as `refund=0.99,delete=ask,search=act`.
        per: `step` promises instead that `target` of the average episode's steps succeed. Rows
            with a `person` are then replayed with memory, and it is the average person's.
        menu: How many options a question offers.
        compare: Also work out the gate's `costs`: what other settings would ask on these rows.
        judge: `judge(example, option)` says whether a proposed option is acceptable, for rows
            without options. By default it must have the text of an acceptable one.
    """
    known = open_skills(skills)
    promise = promise_for(target, confidence, policy, menu, stakes, per, has_skills=bool(known))
    if isinstance(rules, str | Path):
        from askwhen.rules import load_rules

        rules = load_rules(rules)
    options, checks = read_options(options), open_vetoes(vetoes)
    rows = completed(options, known, fair_sample(examples, given_scores=scorer is None))
    check_names(promise.stakes, known, rows)
    _check_enough(promise, len(units_of(promise, rows)), people=has_memory(promise, rows))
    views = _most_views(rows)
    scorer = choose_scorer(scorer, rows)
    for row in rows:
        check_proposer(scorer, row)

    if default_vetoes:
        checks = with_defaults(checks, scorer)
    if train is not None:
        train = completed(options, known, labelled(list(train)))
        check_apart(train, rows)
        if has_memory(promise, rows):
            check_people_apart(train, rows)
    done = train_for(promise, scorer, checks, rows, train, seed, judge)
    return gate_for(
        promise,
        done.scorer,
        rules,
        done.rest,
        views=views,
        trained_on=sorted(map(training_digest, done.learned)),
        first_training=done.learned,
        vetoes=done.vetoes,
        recall=done.recall,
        default_vetoes=default_vetoes,
        options=options,
        skills=known,
        judge=judge,
        compare=compare,
    )


def gate_for(
    promise: Promise,
    scorer: Scorer,
    rules: "Rules | None",
    rows: Sequence[Example],
    *,
    views: int,
    trained_on: Sequence[str],
    first_training: Sequence[Example] | None = None,
    vetoes: Sequence[Veto] = (),
    default_vetoes: bool = True,
    options: Sequence[str] = (),
    skills: Sequence[Skill] = (),
    recall: Recall | None = None,
    judge: Judge | None = None,
    compare: bool = False,
) -> Gate:
    """Calibrate a finished scorer, on enough labelled rows that it has not learned from.

    With `first_training` rows, the gate remembers the files of those and of `rows`.
    """
    if has_memory(promise, rows) and not (recall and recall.remembers):
        recall = unfitted(encoder_for(scorer))
    table = None if rules or vetoes or skills or recall else Table.of(rows, promise, scorer)
    ranked = table.sample if table else with_options(scorer, rows, judge)
    course = Course(promise, scorer, vetoes, recall, rules, ranked)
    summaries, episodes = course.summarized()
    scope = table.scope() if table else scope_of(course.scored, course.ranked)
    exempt = tuple(name for name, stake in promise.stakes.items() if stake == ACT)
    digests = list(map(row_digest, rows))
    # Retraining has no judge, so it could not calibrate on rows that need one.
    sources = first_training is not None and sources_of(
        first_training, [] if judge else rows, digests
    )
    evidence = Evidence(
        scorer_fingerprint=scorer.fingerprint,
        rules_fingerprint=rules.fingerprint if rules else None,
        veto_fingerprints=tuple(veto.fingerprint for veto in vetoes),
        recall_fingerprint=recall.fingerprint if recall else None,
        summaries=table.summaries(promise.menu) if table else summaries,
        skills=summaries_by_skill(promise, episodes),
        scope=replace(scope, exempt=exempt),
        probes=take_probes(scorer, [step.row for steps in episodes for step in steps]),
        trained_on=trained_on,
        calibrated_on=sorted(digests),
        sources=sources or (),
    )
    level = evidence.level_for(promise)
    if math.isinf(level):
        levels = evidence.summaries[promise.policy].levels
        hopeless = sum(map(math.isinf, levels))
        raise InputError(
            f"No level keeps this promise: in {out_of(hopeless, len(levels), 'episode')} some "
            "step has no acceptable option, and 'sets' counts that as a failure unless \"none of "
            'these" is scored. Use --policy fewest, lower the target, or add the missing options.'
        )
    behaviour = behaviour_for(promise, level, evidence.skills)
    outcomes = [play(behaviour, steps) for steps in episodes]
    expected = measure(outcomes, effort=promise.method.converses, by_person=course.remembers)
    gate = Gate(
        promise=promise,
        level=level,
        views=views,
        expected=table.figures(behaviour) if table else expected,
        scorer=scorer,
        rules=rules,
        vetoes=tuple(vetoes),
        default_vetoes=default_vetoes,
        options=tuple(options),
        skills=tuple(skills),
        recall=recall,
        costs=costs_of(promise, course.ranked, table, has_memory=course.remembers)
        if compare
        else (),
        _evidence=evidence,
    )
    untrained = not trained_on and isinstance(scorer, Trainable)
    for advice in advise(gate, episodes, untrained=untrained):
        warnings.warn(advice, stacklevel=3)
    return gate


def _check_enough(promise: Promise, episodes: int, *, people: bool = False) -> None:
    needed = needed_for(promise)
    if episodes >= needed:
        return
    units = counted(needed, "episode")
    if people:
        units = f"{counted(needed, 'person', 'people')}, as it has memory"
    how_sure = "on average"
    remedy = "or lower the target"
    if promise.confidence is not None:
        how_sure = f"with {percent(promise.confidence)} confidence"
        other = "use --on-average" if promise.method.has_average_form else "use --policy fewest"
        remedy = f"lower the target or the confidence, or {other}"
    raise InputError(
        f"Too few examples: promising {percent(promise.target)} {how_sure} needs {units}, and "
        f"there {verb(episodes, 'is', 'are')} {episodes}. Label {needed - episodes} more, {remedy}."
    )


def _most_views(rows: Sequence[Example]) -> int:
    most = max(map(count_looks, rows))
    for row in rows:
        if most and not row.views:
            raise InputError(
                f"{describe(row)} has no views, but other rows do. Give every row a view, or "
                "calibrate a gate for each kind of row."
            )
    return most
