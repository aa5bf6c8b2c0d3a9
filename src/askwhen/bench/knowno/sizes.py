"""How large a run is."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

from askwhen import Example, InputError
from askwhen.core.question import by_episode

_MOST = 100_000


@dataclass(frozen=True, kw_only=True, slots=True)
class Sizes:
    """Counts for each task. A smaller run's rows and prompts are the first of a larger one's.

    `rows` are split `splits` times into halves for calibration and test. The baselines that need
    model calls of their own see only the first `costly_rows` of them.
    """

    rows: int
    train_rows: int
    epochs: int
    costly_rows: int
    ensemble: int
    splits: int

    def __post_init__(self) -> None:
        for name in (entry.name for entry in fields(self)):
            count, least = getattr(self, name), 2 if name == "splits" else 1
            if not least <= count <= _MOST:
                flag = name.replace("_", "-")
                raise InputError(f"--{flag} is {count}. Give a number from {least} to {_MOST:,}.")


FULL = Sizes(rows=180, train_rows=240, epochs=2, costly_rows=90, ensemble=4, splits=50)
QUICK = Sizes(rows=36, train_rows=24, epochs=2, costly_rows=6, ensemble=3, splits=50)


def first_rows(steps: Sequence[Example], count: int) -> list[Example]:
    """The first `count` steps, and the rest of the episode that they end in."""
    episodes = (positions for positions in by_episode(steps) if positions[0] < count)
    return [steps[position] for positions in episodes for position in positions]
