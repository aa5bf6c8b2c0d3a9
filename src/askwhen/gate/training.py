"""Training a scorer and its vetoes, on rows that then do not calibrate."""

import logging
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from askwhen.core.plural import counted, verb
from askwhen.core.question import Example
from askwhen.core.scorer import Scorer, Trainable
from askwhen.core.veto import Choice, LearningVeto, Veto
from askwhen.gate.memory.people import as_units, has_memory, trained_recall, units_of
from askwhen.gate.overlap import split
from askwhen.gate.promise import Promise, needed_for
from askwhen.gate.scoring import Judge, failing_closed, score_looks, to_teach
from askwhen.scorers.choice import trained
from askwhen.scorers.recall.recall import Recall
from askwhen.scorers.vetoes.catalog import trained_vetoes

_log = logging.getLogger("askwhen")
# Vetoes that stop this share of a sample of right options were trained on other wordings.
_FOREIGN, _SAMPLE = 1 / 3, 100


class Training(NamedTuple):
    """The finished scorer and vetoes, the rows that they learned from, and those left over.

    `recall` is for a gate that goes by precedents.
    """

    scorer: Scorer
    vetoes: tuple[Veto, ...]
    learned: Sequence[Example]
    rest: Sequence[Example]
    recall: Recall | None = None


def train_for(
    promise: Promise,
    scorer: Scorer,
    vetoes: Sequence[Veto],
    rows: Sequence[Example],
    train: Sequence[Example] | None,
    seed: int,
    judge: Judge | None = None,
) -> Training:
    """Without `train`, whatever needs training gets a random half of the units in `rows`."""
    wanted = scorer.rows_to_train if isinstance(scorer, Trainable) else 0
    learners = [veto for veto in vetoes if isinstance(veto, LearningVeto)]
    recall = None
    if train is not None:
        lessons = to_teach(scorer, train)
        if isinstance(scorer, Trainable) or not (learners or has_memory(promise, train)):
            scorer = trained(scorer, as_units(promise, lessons))
        recall = trained_recall(promise, scorer, lessons, judge)
    elif wanted or not (lessons := list(getattr(scorer, "learned_from", ()))):
        least = max([wanted, *(veto.rows_to_train for veto in learners)])
        train, rows = _set_aside(rows, least, promise, seed)
        if not train:
            return Training(scorer, tuple(vetoes), [], rows)
        lessons = to_teach(scorer, train)
        if wanted:
            scorer = trained(scorer, as_units(promise, lessons))
            recall = trained_recall(promise, scorer, lessons, judge)
        vetoes = trained_vetoes(vetoes, scorer, as_units(promise, lessons))
        return Training(scorer, vetoes, train, rows, recall)
    lessons = list(as_units(promise, lessons))
    done = Training(scorer, trained_vetoes(vetoes, scorer, lessons), train or [], rows, recall)
    return _acquainted(done, lessons, promise, seed) if learners else done


def _acquainted(
    done: Training, lessons: Sequence[Example], promise: Promise, seed: int
) -> Training:
    """Where the training rows are worded unlike the rest, the vetoes learn from half of those too.

    Only that half decides it, so the other half is still a fair sample.
    """
    half, rest = split(
        done.rest, units_of(promise, done.rest), keep=needed_for(promise), least=1, seed=seed
    )
    more = [row for row in to_teach(done.scorer, half) if row.options]
    if _share_vetoed(done.vetoes, more[:_SAMPLE]) <= _FOREIGN:
        return done
    _log.info(
        f"The examples are worded unlike the training rows, so {len(half)} of them "
        f"{verb(len(half), 'teaches', 'teach')} the vetoes what is ordinary, and {len(rest)} "
        f"{verb(len(rest), 'calibrates', 'calibrate')} the gate."
    )
    held_out = [*[None] * len(lessons), *(looks[-1] for looks in score_looks(done.scorer, more))]
    vetoes = tuple(
        veto.fit([*lessons, *more], held_out) if isinstance(veto, LearningVeto) else veto
        for veto in done.vetoes
    )
    return done._replace(vetoes=vetoes, learned=[*done.learned, *half], rest=rest)


def _share_vetoed(vetoes: Sequence[Veto], rows: Sequence[Example]) -> float:
    choices = [Choice(row, row.acceptable[0], 1.0) for row in rows if row.acceptable]
    with failing_closed("veto"):
        verdicts = [veto.check(choices) for veto in vetoes if isinstance(veto, LearningVeto)]
    return fmean(map(any, zip(*verdicts, strict=True))) if choices else 0.0


def _set_aside(
    rows: Sequence[Example], least: int, promise: Promise, seed: int
) -> tuple[Sequence[Example], Sequence[Example]]:
    if not least:
        return [], rows
    train, rest = split(
        rows, units_of(promise, rows), keep=needed_for(promise), least=least, seed=seed
    )
    if train:
        unit = "person" if has_memory(promise, rows) else "episode"
        _log.info(
            f"No training rows were given, so the examples were split by {unit}: "
            f"{counted(len(train), 'row trains', 'rows train')} the scorer, and {len(rest)} "
            f"{verb(len(rest), 'calibrates', 'calibrate')} the gate."
        )
    else:
        _log.info(
            f"There are too few rows to set {least} aside for training, so the "
            "scorer is used untrained. The promise still holds, at the cost of more questions."
        )
    return train, rest
