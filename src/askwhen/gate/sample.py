"""Which rows may stand for the requests to come: labelled, independent, and not picked as easy."""

import warnings
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from operator import attrgetter

from askwhen.core.errors import InputError
from askwhen.core.files import check_episodes, check_ids, is_exported
from askwhen.core.plural import counted, out_of, verb
from askwhen.core.question import Example, by_episode, describe
from askwhen.gate.overlap import row_digest, without_marked
from askwhen.gate.steps import labelled

# A program that multiplies fewer rows than this is stating how often each occurs.
_HANDFUL = 10
_wording = attrgetter("instruction", "context", "scores")


def fair_sample(examples: Sequence[Example], *, given_scores: bool) -> list[Example]:
    """The rows on which a promise can rest. It warns of any that it leaves out.

    `given_scores` says that the rows' own scores will be used.
    """
    rows = list(examples)
    if all(isinstance(row, Example) for row in rows):
        check_episodes(rows)
        rows = _without_corrections(rows)
        rows = _fair_part_of_export(rows)
    rows = labelled(rows)
    check_ids(rows)
    _check_copies(rows)
    kept = without_marked(rows) if given_scores else rows
    if len(kept) < len(rows):
        warnings.warn(
            f"{out_of(len(rows) - len(kept), len(rows), 'row', 'is', 'are')} left out: the scorer "
            "that wrote the scores had learned from such rows, so they would flatter it.",
            stacklevel=3,
        )
    return kept


def _without_corrections(rows: list[Example]) -> list[Example]:
    kept = [row for row in rows if not row.extra or row.extra.get("source") != "correction"]
    if len(kept) < len(rows):
        why = "are corrections of wrong actions, which are a biased sample. Give them with --train."
        if not kept:
            raise InputError(f"All the rows {why}")
        left_out = counted(len(rows) - len(kept), "row is", "rows are")
        warnings.warn(f"{left_out} left out. Such rows {why}", stacklevel=4)
    return kept


def _fair_part_of_export(rows: list[Example]) -> list[Example]:
    """An export's answers are its hard rows and the unanswered its easy ones, so they are fair
    only together: from the start until the first episode that nobody has labelled."""
    if not any(row.extra and _is_selected(row) for row in rows):
        return rows
    episodes = [[rows[position] for position in episode] for episode in by_episode(rows)]
    recent = [e for e in episodes if is_exported(e[0]) and not e[0].extra.get("before_alarm")]
    recent.sort(key=lambda episode: str(episode[0].extra.get("time", "")))
    stretch = list(takewhile(lambda e: all(row.acceptable is not None for row in e), recent))
    if not _has_easy_and_hard([row for episode in stretch for row in episode]):
        stretch = []
    fair = [*stretch, *(e for e in episodes if not any(map(_is_selected, e)))]
    chosen = {id(row) for episode in fair for row in episode}
    kept = [row for row in rows if id(row) in chosen]
    if len(kept) < len(rows):
        why = (
            "are a biased sample: a service's answers (source: answer) are the hard requests, and "
            "its unanswered rows the easy ones. They count only together, since the last alarm and "
            "up to the first row that is not labelled. Go on with `askwhen label` on the whole "
            "export, or give them with --train and calibrate on audits; `askwhen retrain` does so."
        )
        if not kept:
            raise InputError(f"All the rows {why}")
        left_out = counted(len(rows) - len(kept), "row is", "rows are")
        warnings.warn(f"{left_out} left out. Such rows {why}", stacklevel=4)
    return kept


def _has_easy_and_hard(rows: Sequence[Example]) -> bool:
    """Answers may be absent only if the export's running count shows that there were none."""
    sources = {str(row.extra.get("source")) for row in rows}
    counts = {str(row.extra.get("answers_so_far")) for row in rows}
    return "unanswered" in sources and ("answer" in sources or len(counts) == 1)


def _is_selected(row: Example) -> bool:
    return row.extra.get("source") in ("answer", "unanswered")


def _check_copies(rows: Sequence[Example]) -> None:
    """An id, an episode or any other field, such as a time, tells a real repeat from a copy."""
    bare = [row for row in rows if row.id is None and row.episode is None]
    if 2 * (len(bare) - len(set(map(_wording, bare)))) < len(rows):
        return
    contents = [(row_digest(row), _other_fields(row)) for row in bare]
    counts = Counter(contents)
    copies = len(bare) - len(counts)
    if 2 * copies < len(rows) or (len(counts) < _HANDFUL and not any(row.origin for row in bare)):
        return
    content, times = counts.most_common(1)[0]
    first, second, *_ = (row for row, its in zip(bare, contents, strict=True) if its == content)
    where = f" (again: {second.origin})" if second.origin else ""
    are = verb(copies, "is an exact copy of another", "are exact copies of others")
    raise InputError(
        f"{describe(first)} stands {times:,} times{where}: {copies:,} of the {len(rows):,} rows "
        f"{are}, so a promise for {len(rows):,} would not hold. Remove pasted rows or, if these "
        "requests really repeated, give each row its own 'id'."
    )


def _other_fields(row: Example) -> str:
    return repr(
        [row.category, row.person, sorted(row.facts.items()), sorted(map(repr, row.extra.items()))]
    )
