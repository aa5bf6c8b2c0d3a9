"""What a retrain would do with a record, and why it would refuse. No model is called.

`retrain` and the operator's page both go by this, so they cannot disagree.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace

from askwhen.conformal.quantile import rank
from askwhen.core.errors import InputError
from askwhen.core.plural import counted, verb
from askwhen.core.question import Example, by_episode, is_none_of_these
from askwhen.gate.gate import Gate
from askwhen.gate.memory.people import has_memory, units_of
from askwhen.gate.overlap import training_digest
from askwhen.gate.policy import Summary
from askwhen.gate.promise import Promise, needed_for
from askwhen.gate.roles import learns
from askwhen.gate.scoring import is_absolute
from askwhen.gate.series import Series, confidence_of_try
from askwhen.gate.uncalibrated import Unchosen
from askwhen.record.history import History
from askwhen.record.retrain.budget import reserve_of
from askwhen.record.retrain.first_rows import FirstRows, Missing
from askwhen.record.retrain.rows import Parts, part, views_for
from askwhen.record.retrain.standing import Standing
from askwhen.scorers.given import has_scores

# More audits than this are not worth waiting for.
_MOST_WAITED_FOR = 100_000
# Each try costs confidence, so the next waits for one new row to this many older ones.
_OLD_TO_NEW = 4


@dataclass(frozen=True, kw_only=True)
class Plan:
    """`audited` are all the audits' rows. `units` calibrate, and `short` more must.

    `hopeless` of them fail at any level. `forgotten` counts the rows that the scorer has learned
    from, and that are nowhere to be found. A try is due once `awaited` more rows are labelled.
    The new gate would be calibrated to `promise`, and go on with `series`.
    """

    audited: Sequence[Example]
    parts: Parts
    views: int
    learning: bool
    proposes: bool
    by_person: bool
    needs_model: bool
    units: int
    short: int
    hopeless: int
    forgotten: int
    missing: Sequence[Missing]
    since_alarm: bool
    awaited: int
    promise: Promise
    series: Series

    @property
    def needed(self) -> int:
        """About how many more audits it takes; exactly 0 once there are enough."""
        return self.short * (2 if self.learning else 1)

    @property
    def shortage(self) -> str:
        """Why there are too few, and how many more it takes."""
        since = " since the drift alarm" if self.since_alarm else ""
        people = " audited people" if self.by_person else ""
        more = f"{self.needed} more"
        if self.learning:
            more = (
                f"about {more}, as half of the {'people' if people else 'audits'} train the scorer"
            )
        have = "the record has" if not self.parts.first.calibration else "the first rows make it"
        sentences = [
            f"The promise needs {self.units + self.short}{people} to calibrate on, and {have} "
            f"{self.units}{since}. Keep serving for {more}."
        ]
        if self.hopeless:
            sentences.append(
                f"In {self.hopeless} of them no option was right, which the policy `sets` counts "
                "as a failure. If that goes on, add the missing options or use --policy fewest."
            )
        if self.parts.unseen:
            unseen = counted(self.parts.unseen, "more does", "more do")
            sentences.append(f"{unseen} not count, as a step had no view.")
        return " ".join(sentences)

    @property
    def wait(self) -> str:
        """Why a try is not due."""
        what = counted(self.awaited, "more audit")
        if self.learning:
            what = counted(self.awaited, "more answer or audit", "more answers or audits")
        return f"Too little is new for a retrain to help. It takes about {what}."

    @property
    def loss(self) -> str:
        """Which files are `missing`."""
        return " ".join(
            f"{one.path} has moved or changed: {one.training + one.calibration:,} of the tasks "
            f"from which the gate was made {verb(one.training + one.calibration, 'is', 'are')} not "
            "there."
            for one in self.missing
        )

    def check_rows(self, *, forget: bool) -> None:
        if self.missing and not forget:
            raise InputError(
                f"{self.loss} Nothing was changed. Say where they are with --rows FILE, or go on "
                "without them with --forget."
            )

    def check(self, *, forget: bool) -> None:
        if self.short:
            raise InputError(f"Too few audits, so nothing was changed. {self.shortage}")
        if self.needs_model:
            raise InputError(
                "Only some of the audited questions have 'scores'. Name a model to score them "
                "all, such as --model embed."
            )
        if self.forgotten and not forget:
            rows = counted(self.forgotten, "row that is", "rows that are")
            raise InputError(
                f"The scorer has learned from {rows} neither in the "
                "record nor given with --train, and retraining starts afresh, so nothing was "
                "changed. Give their file with --train, drop them with --forget, or only "
                "recalibrate with --keep-scorer."
            )


def plan_for(
    gate: Gate, history: History, first: FirstRows, standing: Standing, *, keep_scorer: bool = False
) -> Plan:
    """A gate whose promise has lapsed starts a new series."""
    afresh, since = bool(standing.lapsed), gate._evidence.series.since
    audited = [row for one in history.episodes if one.audit for row in one.rows]
    if afresh and standing.acts:
        # The audits that have refuted it tell how things are now, and older ones may not.
        own = (row.extra["time"] for row in audited if row.extra["gate"] == gate.identity)
        since = min(own, default=since)
    scored = set(map(has_scores, audited))
    learning = learns(gate, own_scores=scored == {True}) and not keep_scorer
    proposes = learning and any(row.extra.get("proposed") is True for row in audited)
    learning = learning and not proposes
    by_person = gate.remembers if gate.calibrated else has_memory(gate.promise, audited)
    views = views_for(gate, audited)
    parts = part(
        history,
        first,
        learning=learning,
        trained_on=gate._evidence.trained_on,
        views=views,
        by_person=by_person,
        afresh=afresh,
        since=since,
    )
    rows = parts.to_calibrate()
    units = len(units_of(gate.promise, rows) if by_person else by_episode(rows))
    hopeless = _count_hopeless(gate, rows)
    series = _first_of_series(gate.promise, units, hopeless) if afresh else _next_try(gate)
    used = [*parts.calibration, *(parts.training if learning else ())]
    times = [str(row.extra["time"]) for row in used]
    promise = replace(gate.promise, confidence=series.confidence or gate.promise.confidence)
    awaited = 0 if afresh else _count_awaited(gate, parts, times, learning)
    if not (afresh or learning):
        awaited = max(awaited, _count_to_gain(gate, promise, units))
    return Plan(
        audited=audited,
        parts=parts,
        views=views,
        learning=learning,
        proposes=proposes,
        by_person=by_person,
        needs_model=isinstance(gate.scorer, Unchosen) and len(scored) > 1,
        units=units,
        short=_shortfall(promise, units, hopeless),
        hopeless=hopeless,
        forgotten=_count_forgotten(gate, parts) if learning else 0,
        missing=[one for one in first.missing if learning or (one.calibration and not afresh)],
        since_alarm=bool(history.alarm),
        awaited=awaited,
        promise=promise,
        series=replace(series, since=since, through=max([series.through, *times])),
    )


def _first_of_series(promise: Promise, units: int, hopeless: int) -> Series:
    """It leaves half of delta to later gates, if it can do with the other half.

    That cannot be told of a skill with stakes before its steps are scored.
    """
    if promise.confidence is None or promise.stakes:
        return Series()
    half = replace(promise, confidence=round((1 + promise.confidence) / 2, 12))
    return Series() if _shortfall(half, units, hopeless) else Series(confidence=half.confidence)


def _next_try(gate: Gate) -> Series:
    series = gate._evidence.series
    if gate.promise.confidence is None:
        return replace(series, tries=series.tries + 1)
    reserve, tries = reserve_of(gate), series.tries + 1
    return replace(
        series, confidence=confidence_of_try(reserve, tries), reserve=reserve, tries=tries
    )


def _count_awaited(gate: Gate, parts: Parts, times: Sequence[str], learning: bool) -> int:
    """`times` are those of the record's rows that would be used."""
    first, learned = parts.first, set(gate._evidence.trained_on)
    if any(training_digest(row) not in learned for rows in first.added for row in rows):
        return 0
    new = sum(time > gate._evidence.series.through for time in times)
    filed = sum(map(len, [*first.calibration, *(first.training if learning else ())]))
    return max(max(math.ceil((filed + len(times) - new) / _OLD_TO_NEW), 1) - new, 0)


def _count_to_gain(gate: Gate, promise: Promise, units: int) -> int:
    """With the same scorer, only a lower quantile asks less: how many more units allow one.

    With stakes, one skill may gain long before the rest.
    """
    summary = gate._evidence.summaries[promise.policy]
    before = len(summary.units or summary.levels)
    if promise.stakes or promise.confidence is None:
        return 0 if promise.stakes else max(before - units, 0)

    def quantile(n: int, confidence: float | None) -> float:
        return (rank(n, promise.target, confidence) or n + 1) / (n + 1)

    present = quantile(before, gate.held_to.confidence)
    if quantile(units, promise.confidence) < present:
        return 0
    totals = range(units, units + _MOST_WAITED_FOR)
    return bisect_left(totals, True, key=lambda n: quantile(n, promise.confidence) < present)


def _count_forgotten(gate: Gate, parts: Parts) -> int:
    if not (learned := set(gate._evidence.trained_on)):
        return 0
    first = [row for rows in (*parts.first.training, *parts.first.added) for row in rows]
    # The digest of a row with an image depends on how its file was named.
    renamed = sum(bool(row.views) and training_digest(row) not in learned for row in first)
    return max(len(learned - {*map(training_digest, [*first, *parts.training])}) - renamed, 0)


def _count_hopeless(gate: Gate, rows: Sequence[Example]) -> int:
    """Under `sets`, no level saves a step whose right answer is an unscored "none of these"."""
    if gate.promise.policy != "sets" or getattr(gate.scorer, "scores_none", False):
        return 0

    def fails(row: Example) -> bool:
        is_scored = is_absolute(gate.scorer, row) or any(map(is_none_of_these, row.options))
        return not row.acceptable and not is_scored

    return sum(any(fails(rows[step]) for step in steps) for steps in by_episode(rows))


def _shortfall(promise: Promise, units: int, hopeless: int) -> int:
    """The fewest further units with which a level can keep the promise."""
    least = max(needed_for(promise), units, hopeless)

    def has_level(total: int) -> bool:
        summary = Summary(levels=(0.0,) * (total - hopeless) + (math.inf,) * hopeless)
        return math.isfinite(promise.method.level_for(summary, promise.target, promise.confidence))

    more = bisect_left(range(least, _MOST_WAITED_FOR), True, key=has_level) if hopeless else 0
    return least + more - units
