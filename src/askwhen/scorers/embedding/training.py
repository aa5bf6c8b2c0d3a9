"""Fitting both heads, and choosing by cross-validation how much of a question to encode."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from askwhen.core.progress import progress
from askwhen.core.question import Example, by_episode, is_none_of_these
from askwhen.models.encoder import Encoder, Floats
from askwhen.scorers.embedding.confidence import fit_confidence, signs
from askwhen.scorers.embedding.features import Reading, tabulate
from askwhen.scorers.embedding.head import Head, HeadFitter
from askwhen.scorers.embedding.weights import Weights, unfitted
from askwhen.scorers.embedding.words import Doubles

_FOLDS = 5
# With fewer episodes, cross-validation is too noisy to choose a reading or to fit a second head.
_EPISODES_TO_VALIDATE = 60
# Of a large file, samples this big choose the reading and fit the second head. The first head
# learns from every row.
_EPISODES_TO_CHOOSE, _EPISODES_TO_FOLD = 600, 5000
# The second head wants about this many held-out predictions: a large file gives them in fewer
# folds, and a small one is dealt into folds several times.
_ENOUGH_HELD_OUT = 1000
_MOST_DEALS = 4
# Whole options and contexts cost most of a decision's time. To be encoded, each must lower the
# held-out log-loss by this much a row.
_WORTH_ENCODING = 0.02


def train(encoder: Encoder, examples: Sequence[Example]) -> Weights:
    """The weights for labelled rows with options. The same rows give the same weights."""
    start = unfitted(encoder.width)
    reading = replace(start.reading, none=any(not _right_options(row).any() for row in examples))
    episodes = [[examples[position] for position in steps] for steps in by_episode(examples)]
    if len(episodes) < _EPISODES_TO_VALIDATE:
        return replace(start, reading=reading, head=_Course(encoder, episodes, reading).fit())

    random.Random(0).shuffle(episodes)
    course, first = _best_course(encoder, episodes[:_EPISODES_TO_CHOOSE], reading)
    if len(episodes) > _EPISODES_TO_CHOOSE:
        course = _Course(encoder, episodes[:_EPISODES_TO_FOLD], course.reading)
        first = course.cross_validate()
    deals = min(_MOST_DEALS, _ENOUGH_HELD_OUT // len(examples))
    held_out = [first, *(course.cross_validate(seed) for seed in range(1, deals))]
    confidence = fit_confidence(
        np.concatenate([deal.signs for deal in held_out]),
        np.concatenate([deal.top_is_right for deal in held_out]),
        repeats=len(held_out),
    )
    if len(episodes) > _EPISODES_TO_FOLD:
        course = _Course(encoder, episodes, course.reading)
    return Weights(reading=course.reading, head=course.fit(), confidence=confidence)


@dataclass(frozen=True, kw_only=True, slots=True)
class _HeldOut:
    """How heads did on rows that they had not seen."""

    log_loss: float
    signs: Floats
    top_is_right: NDArray[np.bool_]


class _Course:
    """Episodes, encoded under one reading and ready for fitting."""

    def __init__(
        self, encoder: Encoder, episodes: Sequence[Sequence[Example]], reading: Reading
    ) -> None:
        self.reading = reading
        rows = [row for steps in episodes for row in steps]
        self._tables = list(tabulate(encoder, progress(rows, "Encoding"), reading))
        numbers = (number for number, steps in enumerate(episodes) for _ in steps)
        targets = (_target(row, reading) for row in rows)
        counts = [len(table.starts) for table in self._tables]
        self._episodes = [np.array(list(islice(numbers, count))) for count in counts]
        self._targets = [np.concatenate(list(islice(targets, count))) for count in counts]
        self._count = len(episodes)
        self._fitter = HeadFitter(self._tables, self._targets)

    def fit(self) -> Head:
        return self._fitter.fit([np.full(len(numbers), True) for numbers in self._episodes])

    def cross_validate(self, seed: int = 0) -> _HeldOut:
        """Deal the episodes into folds, and hold out each fold in turn."""
        fold_of = np.array(random.Random(seed).sample(range(self._count), self._count)) % _FOLDS
        evidence, chances, top_is_right = [], [], []
        for fold in progress(range(_FOLDS), "Cross-validating"):
            masks = [fold_of[numbers] == fold for numbers in self._episodes]
            head = self._fitter.fit([~held for held in masks])
            for table, target, held in zip(self._tables, self._targets, masks, strict=True):
                p = head.probabilities(table)
                top = np.repeat(np.maximum.reduceat(p, table.starts), table.sizes)
                evidence.append(signs(table, p)[held])
                chances += list(np.add.reduceat(p * (target > 0), table.starts)[held])
                top_is_right += list(np.add.reduceat(target * (p == top), table.starts)[held] > 0)
            if len(chances) >= _ENOUGH_HELD_OUT:
                break
        return _HeldOut(
            log_loss=-float(np.log(np.maximum(chances, 1e-6)).mean()),
            signs=np.concatenate(evidence),
            top_is_right=np.array(top_is_right),
        )


def _best_course(
    encoder: Encoder, episodes: Sequence[Sequence[Example]], reading: Reading
) -> tuple[_Course, _HeldOut]:
    """Start from single words, and add whole options, then contexts, if they earn their time."""
    additions = ["whole_options"]
    if len({row.context for steps in episodes for row in steps}) > 1:
        additions.append("context")
    best = _Course(encoder, episodes, replace(reading, whole_options=False))
    best_held_out = best.cross_validate()
    for addition in additions:
        course = _Course(encoder, episodes, replace(best.reading, **{addition: True}))
        held_out = course.cross_validate()
        if held_out.log_loss < best_held_out.log_loss - _WORTH_ENCODING:
            best, best_held_out = course, held_out
    return best, best_held_out


def _right_options(row: Example) -> NDArray[np.bool_]:
    """A listed "none of these" is right exactly when no other option is."""
    right = {answer for answer in row.acceptable or () if not is_none_of_these(answer)}
    return np.array(
        [option in right if right else is_none_of_these(option) for option in row.options]
    )


def _target(row: Example, reading: Reading) -> Doubles:
    """An even share for each right answer."""
    right = _right_options(row)
    if reading.none:
        right = np.append(right, not right.any())
    return np.asarray(right / right.sum())
