"""A plan's stand-ins: the plan with each clause that cannot be read replaced by a known one.

The log-odds of a replacement are (cosine of the sentence vectors + 0.3 cosine of the weighted
words) / 0.05 + log(0.1 + how often it stood in such a place). Sentence vectors barely tell "left"
from "right", which the words do, and the place keeps an action from standing in for a condition.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from heapq import nlargest
from math import exp

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax

from askwhen.models.encoder import Encoder

# Numbering, punctuation and these three words stay in place, and with them the plan's structure.
_JOINT = r"(?:or|and|until)\b"
_CLAUSE = re.compile(rf"(\b(?!{_JOINT})[^\W\d](?:(?! {_JOINT})[^.,\n]|\.(?=\d))*)")
_LINK = re.compile(rf"{_JOINT}|,")
_WORD = re.compile(r"\w+")
STAND_INS = 8
_TEMPERATURE, _WORDS_WEIGHT, _UNSEEN = 0.05, 0.3, 0.1

# The links before and after a clause. A sentence begins and ends with "".
_Place = tuple[str, str]


class StandIns:
    """Learns clauses from `plans` with their given facts. `decides` says if the checker does."""

    def __init__(
        self,
        plans: Sequence[tuple[str, str]],
        decides: Callable[[str, str], object],
        encoder: Encoder,
    ) -> None:
        self._decides, self._encoder = decides, encoder
        self._known: dict[str, str] = {}
        self._seen: defaultdict[_Place, Counter[str]] = defaultdict(Counter)
        # For each place, the shortest plan that has it, with a gap there.
        self._frames: dict[_Place, tuple[str, str, str]] = {}
        for plan, given in sorted(dict(plans).items(), key=lambda each: (len(each[0]), each)):
            parts = _CLAUSE.split(plan)
            for first, last in _spans(parts):
                clause, place = "".join(parts[first : last + 1]), _place(parts, first, last)
                self._known.setdefault(clause.lower(), clause)
                self._seen[place][clause.lower()] += 1
                if place not in self._frames:
                    self._frames[place] = "".join(parts[:first]), "".join(parts[last + 1 :]), given
        known = list(self._known)
        counts = Counter(word for clause in known for word in dict.fromkeys(_WORD.findall(clause)))
        self._rarity = {word: np.log1p(len(known) / count) for word, count in counts.items()}
        self._vectors = encoder.encode(known)
        self._words = np.array([self._weighted_words(clause) for clause in known])

    def of(self, plan: str, hidden: Collection[str] = ()) -> list[tuple[float, str]]:
        """The likeliest, each with its probability. The `hidden` clauses count as never seen."""
        parts = _CLAUSE.split(plan)
        keys = {at: (parts[at], _place(parts, at, at)) for at in range(1, len(parts), 2)}
        unread = [
            (clause, place)
            for clause, place in dict.fromkeys(keys.values())
            if clause.lower() in hidden or not self._is_read(clause, place)
        ]
        beam: list[tuple[float, tuple[str, ...]]] = [(0.0, ())]
        for clause, place in unread:
            nearest = self._nearest(clause.lower(), place, hidden)
            longer = ((a + b, (*chosen, one)) for a, chosen in beam for b, one in nearest)
            beam = nlargest(STAND_INS, longer)

        def written(chosen: tuple[str, ...]) -> str:
            new = dict(zip(unread, chosen, strict=True))
            return "".join(
                new.get(keys[at], part) if at in keys else part for at, part in enumerate(parts)
            )

        return [(exp(log_chance), written(chosen)) for log_chance, chosen in beam]

    def _is_read(self, clause: str, place: _Place) -> bool:
        if clause.lower() in self._known:
            return True
        if place not in self._frames:
            return False
        before, after, given = self._frames[place]
        return bool(self._decides(before + clause + after, given))

    def _nearest(
        self, clause: str, place: _Place, hidden: Collection[str]
    ) -> list[tuple[float, str]]:
        likeness = self._vectors @ self._encoder.encode([clause])[0]
        likeness = likeness + _WORDS_WEIGHT * (self._words @ self._weighted_words(clause))
        likeness[[each in hidden for each in self._known]] = -1
        seen = self._seen.get(place, Counter())
        prior = np.log([seen[each] + _UNSEEN for each in self._known])
        log_chances = log_softmax(likeness / _TEMPERATURE + prior)
        return nlargest(STAND_INS, zip(log_chances.tolist(), self._known.values(), strict=True))

    def _weighted_words(self, clause: str) -> NDArray[np.float64]:
        words = set(_WORD.findall(clause))
        vector = np.array([weight * (word in words) for word, weight in self._rarity.items()])
        return np.asarray(vector / (np.linalg.norm(vector) or 1), np.float64)


def clauses(plan: str) -> list[str]:
    """In lower case, as `hidden` takes them."""
    return [clause.lower() for clause in _CLAUSE.findall(plan)]


def _spans(parts: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Each clause, and each "A until B", which another wording may say in one clause."""
    for at in range(1, len(parts), 2):
        yield at, at
        if parts[at + 1] == " until " and at + 2 < len(parts):
            yield at, at + 2


def _place(parts: Sequence[str], first: int, last: int) -> _Place:
    before, after = _LINK.findall(parts[first - 1]), _LINK.match(parts[last + 1].lstrip(" "))
    return before[-1] if before else "", after[0] if after else ""
