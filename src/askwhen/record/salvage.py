"""What is left whole of a damaged record."""

import warnings
from collections.abc import Iterator
from functools import cache

from askwhen.core.digest import digest
from askwhen.core.plural import counted
from askwhen.record.entries import Entry, Episode
from askwhen.record.errors import Damaged
from askwhen.record.history import PastEpisode, check_unseen, past_episode
from askwhen.record.record import Record

# So many unreadable numbers in a row are taken as the table's end.
_LONGEST_GAP = 100_000


def whole_episodes(record: Record) -> Iterator[PastEpisode]:
    """Each is looked up by itself, as a scan would stop at the first damaged page."""

    @cache
    def checked(name: str) -> str:
        if (data := record.image(name)) is not None and digest(data) != name:
            raise Damaged("an image has changed")
        return name

    try:
        alarm = record.last_alarm()
    except Damaged:
        alarm = 2**62  # Any audit may be from before an alarm, so none may calibrate.
    lost = 0
    seen: set[str] = set()
    for episode, steps in _readable(record):
        try:
            if episode is None or not steps:
                raise Damaged("an episode cannot be read")
            check_unseen(steps, seen)
            yield past_episode(episode, steps, checked, alarm)
        except Damaged:
            lost += 1
    if lost:
        episodes = counted(lost, "damaged episode is", "damaged episodes are")
        warnings.warn(f"About {episodes} left out.", stacklevel=2)


def _readable(record: Record) -> Iterator[tuple[Episode | None, list[Entry]]]:
    last = gap = 0
    while True:
        try:
            rows = record.run("SELECT min(number) FROM episodes WHERE number > ?", last)
            if rows[0][0] is None:
                return
            last = max(rows[0][0], last + 1)
        except Damaged:
            last, gap = last + 1, gap + 1
            if gap > _LONGEST_GAP:
                return
            continue
        yield from [(None, [])] * gap
        gap = 0
        try:
            yield record.episode(last), record.steps(last)
        except Damaged:
            yield None, []
