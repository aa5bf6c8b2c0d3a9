"""Keeping training, calibration and test rows apart."""

import hashlib
import random
import struct
import warnings
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from askwhen.core.digest import digest
from askwhen.core.errors import InputError
from askwhen.core.plural import out_of
from askwhen.core.question import NONE_OF_THESE, Example, describe, episodes_where

_MARK = "trained_the_scorer"
# Stored digests leave out just these spellings, so the list cannot grow.
_NONES = (NONE_OF_THESE, "an option not listed here")
_FORMAT_1_LENGTH = 12


def split(
    rows: Sequence[Example], units: Sequence[Sequence[int]], *, keep: int, least: int, seed: int
) -> tuple[list[Example], list[Example]]:
    """Training and calibration rows, parted at random by unit: a list of positions.

    Calibration gets half of the units, and at least `keep`. If that leaves under `least` rows
    to train on, it gets them all.
    """
    units = list(units)
    random.Random(seed).shuffle(units)
    count = max(min(len(units) // 2, len(units) - keep), 0)
    chosen = {position for unit in units[:count] for position in unit}
    if len(chosen) < least:
        return [], list(rows)
    train = [row for position, row in enumerate(rows) if position in chosen]
    return train, [row for position, row in enumerate(rows) if position not in chosen]


def check_apart(train: Sequence[Example], calibration: Sequence[Example]) -> None:
    """A shared id is an error. Equal content is only a warning, as real requests repeat."""
    ids = {row.id for row in train} - {None}
    for row in calibration:
        if row.id in ids:
            raise InputError(
                f"{describe(row)}: the id {row.id!r} is among the training rows too. A scorer "
                "must not be calibrated on rows that it learned from: remove the row from one "
                "file or, if these are different requests, give them different ids."
            )
    contents = {_content(row) for row in train}
    repeats = sum(_content(row) in contents for row in calibration)
    if repeats == len(calibration) == len(train):
        raise InputError(
            "The training rows are the calibration rows, so the promise would not hold. "
            "Leave out --train, and the file is split for you."
        )
    if repeats:
        warnings.warn(
            f"{out_of(repeats, len(calibration), 'calibration row', 'equals', 'equal')} a training "
            "row. That is fine if such requests really repeat as often; remove any mere copies.",
            stacklevel=3,
        )


def check_unseen(
    rows: Sequence[Example], trained_on: Collection[str], calibrated_on: Collection[str]
) -> int:
    """How many test rows the gate has met before. One that it learned from is an error."""
    trained, calibrated = set(trained_on), set(calibrated_on)
    is_format_1 = any(len(mark) == _FORMAT_1_LENGTH for mark in calibrated)
    calibration_digest = _format_1_digest if is_format_1 else row_digest
    seen = 0
    for row in rows:
        learned = bool(trained) and training_digest(row) in trained
        if (learned and row.id is not None) or _is_marked(row):
            raise InputError(
                f"{describe(row)}: the scorer was trained on this row, so the "
                "figures would flatter the gate. Evaluate on rows that were set aside."
            )
        seen += learned or calibration_digest(row) in calibrated
    if seen:
        warnings.warn(
            f"{out_of(seen, len(rows), 'row', 'equals', 'equal')} a row that the gate was made "
            "from. Unless such requests really repeat as often, the figures flatter the gate: "
            "evaluate on new rows.",
            stacklevel=3,
        )
    return seen


def mark_trained(rows: Sequence[Example], trained_on: Sequence[str]) -> list[Example]:
    """The rows, with a mark on those that the scorer learned from, whose scores flatter it.

    Without an id, an equal row may be a real repeat, unless all the training rows are here.
    """
    digests = [training_digest(row) if trained_on else "" for row in rows]
    unmet = Counter(trained_on)
    all_here = unmet <= Counter(digests)
    marked = []
    for row, mark in zip(rows, digests, strict=True):
        extra = {name: value for name, value in row.extra.items() if name != _MARK}
        if unmet[mark] and (all_here or row.id is not None):
            unmet[mark] -= 1
            extra[_MARK] = "yes"
        marked.append(replace(row, extra=extra) if _MARK in extra | dict(row.extra) else row)
    return marked


def without_marked(rows: Sequence[Example]) -> list[Example]:
    """The rows of the episodes that `mark_trained` left alone."""
    return episodes_where(lambda row: not _is_marked(row), rows)


def _is_marked(row: Example) -> bool:
    return row.extra.get(_MARK) == "yes"


def row_digest(row: Example) -> str:
    """Knows a row again without storing its text. The scores go in as bytes, which is quick."""
    texts = [row.id or "", row.instruction.strip(), row.context.strip(), *row.options, ""]
    texts += row.acceptable or ()
    scores = row.scores or ()
    for view in row.views:
        texts += repr([list(map(float, box)) for box in view.boxes]), _image_name(view.image)
        scores = (*scores, *(() if view.scores is None else view.scores))
    data = "\0".join(texts).encode(errors="replace") + struct.pack(f"<{len(scores)}d", *scores)
    return hashlib.blake2s(data, digest_size=7).hexdigest()


def _format_1_digest(row: Example) -> str:
    return digest(row.id, _content(row))[:_FORMAT_1_LENGTH]


def training_digest(row: Example) -> str:
    """Knows a training row again, also once `score` has filled it in."""
    return digest(row.id, _wording(row))[:12]


def _content(row: Example) -> str:
    return _wording(row) + repr([row.scores, *(view.scores for view in row.views)])


def _wording(row: Example) -> str:
    options = [option for option in row.options if option.casefold().rstrip(".") not in _NONES]
    views = [(view.boxes, _image_name(view.image)) for view in row.views]
    return repr((row.instruction.strip(), row.context.strip(), options, row.acceptable, views))


def _image_name(image: object) -> str:
    """Pixels by their digest; a file by the end of its path, which survives a move."""
    if hasattr(image, "tobytes"):
        image = image.tobytes()
    if isinstance(image, bytes):
        return digest(image)
    return "/".join(str(image).replace("\\", "/").split("/")[-2:])
