"""One confidence from all the signals, and its correction from a few labels after a shift."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Self

import numpy as np
from scipy.special import expit

from askwhen.confidence.logistic import Line, evenly, fit_line, log_odds
from askwhen.confidence.metrics import Floats, Outcomes
from askwhen.confidence.signals import Signals

_PROBE_WIDTHS = (1.0, 2.0, 4.0, 8.0)
_MOST_PROBE_ROWS = 10_000
# Taught confidence, probe, answer, weakest token, length: the guess before any label is seen.
_FIRST_GUESS = np.array([0.3, 0.3, 0.3, 0.0, 0.0])


@dataclass(frozen=True, kw_only=True, slots=True, eq=False)
class Combination:
    """`probe` reads the embeddings, and `blend` weighs it with the other signals.

    `correction` takes the blend's place once there is one. It reads the embedding and the
    question's surface too, by which it tells the new kinds of question apart.
    """

    probe: Line
    blend: Line
    correction: Line | None = None

    def confidences(self, signals: Signals) -> Floats:
        """The chance that each answer is right; 0 for one that is not usable."""
        clues = _clues(self.probe, signals)
        if self.correction is None:
            odds = self.blend(clues)
        else:
            odds = self.correction(with_kinds(clues, signals))
        return np.asarray(expit(odds) * signals.usable)

    def corrected(self, signals: Signals, right: Outcomes) -> Self:
        """Refitted to questions of another kind, from the blend and not from a correction."""
        clues = _clues(self.probe, signals)
        return replace(self, correction=fit_correction(clues, self.blend, signals, right))


def fit_correction(clues: Floats, guess: Line, signals: Signals, right: Outcomes) -> Line:
    """A line over `with_kinds(clues, signals)`, which starts from the `guess` on the clues."""
    middle, surface = evenly(signals.middle), np.full(signals.surface.shape[1], 0.4)
    prior = replace(guess, weights=np.append(guess.weights, np.zeros(len(middle) + len(surface))))
    widths = [
        np.concatenate([np.full(clues.shape[1], doubt), kind * middle, kind * surface])
        for doubt, kind in product((0.15, 0.4), (0.3, 1.0, 2.0))
    ]
    return fit_line(with_kinds(clues, signals), right, widths, prior=prior)


def with_kinds(clues: Floats, signals: Signals) -> Floats:
    """The clues, and what tells one kind of question from another."""
    return np.hstack([clues, signals.middle, signals.surface])


def combine(taught: Signals, right: Outcomes, held_back: Outcomes) -> Combination:
    """The blend is fitted to the rows `held_back` from the adapter, and the probe to the others.

    On rows that they have learned from, both would look better than they are.
    """
    probe = fit_probe(_embeddings(taught)[~held_back], right[~held_back])
    blend = fit_line(
        _clues(probe, taught.take(held_back)),
        right[held_back],
        [np.full(len(_FIRST_GUESS), 0.5)],
        prior=Line(weights=_FIRST_GUESS, bias=0.0),
    )
    return Combination(probe=probe, blend=blend)


def fit_probe(features: Floats, right: Outcomes) -> Line:
    """A logistic regression on many features, from at most 10,000 evenly spaced rows."""
    step = -(-len(right) // _MOST_PROBE_ROWS)
    unit = evenly(features)
    return fit_line(features[::step], right[::step], [width * unit for width in _PROBE_WIDTHS])


def _embeddings(signals: Signals) -> Floats:
    return np.hstack([signals.middle, signals.top])


def _clues(probe: Line, signals: Signals) -> Floats:
    return np.column_stack(
        [
            log_odds(signals.expected),
            probe(_embeddings(signals)),
            log_odds(signals.whole),
            log_odds(signals.weakest),
            np.log(signals.length),
        ]
    )
