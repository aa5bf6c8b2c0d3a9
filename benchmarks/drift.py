"""False alarms, and how many audits it takes to see success fall from 0.90 to 0.70.

Run: python benchmarks/drift.py

An episode succeeds if its level is at most 0.9. Each run draws a calibration set, then watches
1,000 audits in which nothing changes. At each of several times, a copy of the run meets the change.
"""

import argparse
import copy
import math
import statistics
from itertools import product

import numpy as np
from rows import show

from askwhen.conformal import Drift

CHANGES = (0, 20, 100, 1000)
CALIBRATION = (29, 100, 400)
# How the added failures look. In the last kind, levels are 0 for most episodes.
KINDS = {
    "worse": "are worse than any before",
    "alike": "are like the earlier ones",
    "tied": "are like them, and *r* has five values",
}
PATIENCE = 400
RECALIBRATE_EVERY = 4


def draw(rng, count, kind, success=0.9):
    levels = rng.random(count)
    added = rng.random(count) > success / 0.9
    levels[added] = (1.0 if kind == "worse" else 0.9) + 0.1 * rng.random(added.sum())
    if kind == "tied":
        levels = np.where(levels < 0.8, 0, np.ceil(levels * 20) / 20)
    return levels.tolist()


def delay(drift, levels):
    for count, level in enumerate(levels, 1):
        drift.add(level)
        if drift.alarm:
            return count
    return math.inf


def run(kind, size, seed):
    """Whether it raised a false alarm, and its delay at each change that came before any."""
    rng = np.random.default_rng([list(KINDS).index(kind), size, seed])
    drift = Drift(draw(rng, size, kind), target=0.9, seed=int(rng.integers(2**62)))
    delays = {}
    for change in CHANGES:
        if delay(drift, draw(rng, change - drift.audits, kind)) < math.inf:
            break
        delays[change] = delay(copy.deepcopy(drift), draw(rng, PATIENCE, kind, success=0.7))
    return drift.alarm, delays


def recalibrated(seed, success, carried):
    """The audits until an alarm, where each RECALIBRATE_EVERY join 100 calibration episodes."""
    rng = np.random.default_rng(seed)
    levels, bets = draw(rng, 100, "alike"), None
    for before in range(0, PATIENCE, RECALIBRATE_EVERY):
        drift = Drift(levels, target=0.9, seed=int(rng.integers(2**62)), bets=bets)
        audits = draw(rng, RECALIBRATE_EVERY, "alike", success)
        if (taken := delay(drift, audits)) < math.inf:
            return before + taken
        # The other half would train the scorer.
        levels += audits[::2]
        bets = drift.bets if carried else None
    return math.inf


def median(delays):
    middle = statistics.median(delays)
    return round(middle) if middle < math.inf else f"over {PATIENCE}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400, help="for each line of the table")
    runs = parser.parse_args().runs
    seeds, false_alarms = (0, runs - 1), []
    for kind, size in product(KINDS, CALIBRATION):
        alarms, delays = zip(*(run(kind, size, seed) for seed in range(runs)), strict=True)
        false_alarms += alarms
        taken = {change: [one[change] for one in delays if change in one] for change in CHANGES}
        show(
            "delays",
            seeds,
            added_failures=KINDS[kind],
            calibration_episodes=size,
            false_alarms=np.mean(alarms),
            **{f"after_{change:_}": median(each) for change, each in taken.items()},
            missed=max(np.isinf(each).mean() for each in taken.values()),
        )
    show("delays", seeds, added_failures="All runs", false_alarms=np.mean(false_alarms))
    for carried in (True, False):
        false, true = (
            [recalibrated(s, share, carried) for s in range(runs)] for share in (0.9, 0.7)
        )
        show(
            "retrained",
            seeds,
            each_new_gate="takes over the bets" if carried else "starts afresh",
            false_alarms=np.isfinite(false).mean(),
            missed=np.isinf(true).mean(),
            median_audits=median(true),
        )


if __name__ == "__main__":
    main()
