"""Labelled episodes, ranked along their correct trajectory."""

import warnings
from collections.abc import Sequence, Set
from typing import TYPE_CHECKING, NamedTuple, cast

from askwhen.core.errors import InputError
from askwhen.core.fields import missing_field
from askwhen.core.plural import out_of
from askwhen.core.question import (
    Example,
    by_episode,
    describe,
    episodes_where,
    is_none_of_these,
)
from askwhen.gate.episode import Episode, Forbidden
from askwhen.gate.ranking import REFUSE, Ranking, rank_answers, surest
from askwhen.gate.scope import Scope, evidence_in
from askwhen.gate.scoring import Scored, count_options
from askwhen.gate.skills import check_acceptable

if TYPE_CHECKING:
    from askwhen.rules import Rules


class Step(NamedTuple):
    """`right` holds the right answers, and is empty where "none of these" is the right one."""

    row: Example
    looks: Sequence[Ranking]
    right: frozenset[int]


Episodes = Sequence[Sequence[Step]]


def labelled(rows: Sequence[Example]) -> list[Example]:
    """The rows of the episodes that are labelled throughout."""
    if not rows:
        raise InputError("There are no examples. Give a row for each request.")
    for row in rows:
        if not isinstance(row, Example):
            raise InputError(f"A row is of type {type(row).__name__}. Give askwhen.Example rows.")
    kept = episodes_where(lambda row: row.acceptable is not None, rows)
    if len(kept) < len(rows):
        first = next(row for row in rows if row.acceptable is None)
        if not kept:
            raise InputError(
                f"{describe(first)}: the rows are not labelled, or "
                f"{missing_field('acceptable', list(first.extra))} `askwhen label` fills it in."
            )
        warnings.warn(
            f"{out_of(len(rows) - len(kept), len(rows), 'row', 'is', 'are')} left out, as a row "
            f"or its episode is not labelled yet (first: {describe(first)}). If such rows are the "
            "hard ones, the figures flatter the gate: finish with `askwhen label`, and write [] "
            "where no option is right.",
            stacklevel=3,
        )
    return kept


def rank_episodes(
    scored: Sequence[Scored], rules: "Rules | None" = None, scope: Scope | None = None
) -> Episodes:
    """Rank labelled rows, and apply the rules as if each step took its best acceptable option."""
    return [
        rank_episode([scored[position] for position in positions], rules, scope)
        for positions in by_episode(one.question for one in scored)
    ]


def rank_episode(
    scored: Sequence[Scored], rules: "Rules | None", scope: Scope | None
) -> list[Step]:
    """One episode's steps. One that saw nothing asks with every option, so it is left out."""
    episode = Episode(rules, can_ask=True)
    steps = [rank_step(episode, one, scope, is_last=one is scored[-1]) for one in scored]
    return [step for step, one in zip(steps, scored, strict=True) if one.scores]


def rank_step(episode: Episode, scored: Scored, scope: Scope | None, *, is_last: bool) -> Step:
    """The episode's next step, which then takes its best acceptable option."""
    row = cast(Example, scored.question)
    forbidden = episode.begin(row) if episode.has_rules else {}
    if scored.scores:
        looks = rank_looks(scored, forbidden, scope.veto(scored, episode.step) if scope else None)
        looks = held_back(looks, episode.held(row))
    else:
        looks = [rank_answers(row.options, (1.0,) * len(row.options), forbidden)]
    right = _right_answers(row, forbidden, looks[0])
    if not is_last and (taken := best_of(looks, right - {REFUSE})) is not None:
        episode.vouch(episode.needs(row.facts, row.options[taken]))
        episode.took(row.facts, row.options[taken])
    return Step(row, looks, right)


def best_of(looks: Sequence[Ranking], right: Set[int]) -> int | None:
    """The option that a correct trajectory takes: the allowed, right one that ranks highest."""
    return next((answer for answer in looks[surest(looks)].answers if answer in right), None)


def scope_of(scored: Sequence[Scored], episodes: Episodes) -> Scope:
    """The scope of a calibration on these rows, which `episodes` has ranked."""
    absolute = {id(one.question) for one in scored if one.absolute}
    right_tops = [
        look.probabilities[0]
        for steps in (episodes if absolute else ())
        for step in steps
        for look in step.looks
        if id(step.row) in absolute and look.answers and look.answers[0] in step.right
    ]
    return Scope(
        options=count_options(max((one.question.options for one in scored), key=len)),
        steps=max(map(len, episodes)),
        relative=not all(one.absolute for one in scored),
        least_absolute=min([*right_tops, 0.5]) if absolute else None,
        calls=tuple(sorted({kind for one in scored if (kind := evidence_in(one.question))})),
    )


def rank_looks(
    scored: Scored, forbidden: dict[int, tuple[str, ...]], veto: str | None = None
) -> list[Ranking]:
    """A ranking for each look at the row. `veto` applies where a look has none of its own."""
    options, absolute = scored.question.options, scored.absolute
    return [
        rank_answers(options, scores, forbidden, absolute=absolute, veto=own or veto)
        for scores, own in zip(scored.scores, scored.vetoes, strict=True)
    ]


def held_back(looks: list[Ranking], held: Forbidden) -> list[Ranking]:
    """With a veto on each look whose top option needs a person."""
    if not held:
        return looks
    return [
        look._replace(confidence=0.0, veto=why_held(rules))
        if look.answers and (rules := held.get(look.answers[0]))
        else look
        for look in looks
    ]


def why_held(rules: Sequence[str]) -> str:
    return f"the rules demand a question ({', '.join(rules)})"


def _right_answers(
    row: Example, forbidden: dict[int, tuple[str, ...]], ranking: Ranking
) -> frozenset[int]:
    try:
        acceptable = {row.options.index(a) for a in row.acceptable or () if not is_none_of_these(a)}
    except ValueError:
        check_acceptable(row)
        raise
    allowed = frozenset(acceptable - forbidden.keys())
    if ranking.must_refuse or (acceptable and not allowed):
        return frozenset({REFUSE})
    return allowed
