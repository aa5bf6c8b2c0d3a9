"""Two ways to find the level at which whole episodes are read rightly."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from askwhen.conformal import certify, threshold
from askwhen.conformal.quantile import episodes_needed
from askwhen.core.errors import InputError
from askwhen.core.plural import verb
from askwhen.core.progress import progress
from askwhen.core.question import View
from askwhen.loop.perception import Detector, Perception, detect, doubt

Scene = TypeVar("Scene")

LEVELS = (0.9999, 0.9997, 0.999, 0.997, 0.99, 0.97, 0.9, 0.7, 0.5)


def calibrate_perception(
    detector: Detector,
    episodes: Sequence[Iterable[tuple[View, Mapping[str, bool]]]],
    *,
    target: float = 0.95,
    confidence: float = 0.95,
) -> Perception:
    """Calibrate on recordings: each episode is its views, each with the true facts.

    An episode's score is its worst fact in its worst view. The promise needs a recording to hold
    every view that the loop could take, whatever its level. If looking or asking changes what is
    seen later, use `certify_perception`.
    """
    _check_enough(len(episodes), target, confidence)
    worst = [_worst_doubt(detector, episode) for episode in progress(episodes, "Reading episodes")]
    level = threshold(worst, target, confidence)
    return Perception(detector=detector, level=level, target=target, confidence=confidence)


def certify_perception(
    detector: Detector,
    trial: Callable[[Perception, Scene], bool],
    scenes: Sequence[Scene],
    *,
    target: float = 0.95,
    confidence: float = 0.95,
    levels: Sequence[float] = LEVELS,
) -> Perception:
    """Calibrate in the closed loop, by Learn-then-Test (Angelopoulos et al., 2021).

    `trial(perception, scene)` runs one episode and returns whether every frame was read rightly.
    Levels are tried from the most cautious down, each by an exact binomial test, and the last to
    pass before one fails is kept. A bad level can be kept only if the first bad one passes, so the
    confidence needs no splitting. If none passes, the level is 1: nothing is ever settled, and a
    person is asked about every fact that matters.
    """
    _check_enough(len(scenes), target, confidence)
    kept = 1.0
    for level in sorted(levels, reverse=True):
        candidate = Perception(detector=detector, level=level)
        misread = 0
        for scene in progress(scenes, f"Trying level {level}"):
            if trial(candidate, scene):
                continue
            misread += 1
            if not certify([misread], [len(scenes)], target, confidence)[0]:
                return Perception(
                    detector=detector, level=kept, target=target, confidence=confidence
                )
        kept = level
    return Perception(detector=detector, level=kept, target=target, confidence=confidence)


def _worst_doubt(detector: Detector, episode: Iterable[tuple[View, Mapping[str, bool]]]) -> float:
    from askwhen.models.images import read_image

    doubts = []
    for view, truth in episode:
        as_in_the_loop = replace(view, image=np.asarray(read_image(view.image)))
        for fact, detection in detect(detector, as_in_the_loop).items():
            if fact not in truth:
                raise InputError(f"A view has no label for {fact!r}. Label every detected fact.")
            doubts.append(doubt(detection, truth[fact]))
    if not doubts:
        raise InputError("An episode has no view with a detection. Record its views, or drop it.")
    return max(doubts)


def _check_enough(count: int, target: float, confidence: float) -> None:
    if count < (needed := episodes_needed(target, confidence)):
        raise InputError(
            f"Too few episodes: a target of {target} with confidence {confidence} needs {needed}, "
            f"and there {verb(count, 'is', 'are')} {count}. Add more, or lower the target or the "
            "confidence."
        )
