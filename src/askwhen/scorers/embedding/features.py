"""What the head knows of a question: how each option's words meet the request's.

An option is a weighted bag of words. A word weighs more the fewer of the question's options hold
it, so that the parts which tell options apart count, and their shared phrasing does not.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from askwhen.core.question import NONE_OF_THESE, Question
from askwhen.models.encoder import Encoder, Floats

# Raise this whenever the same weights would give other probabilities.
VERSION = 1

# The columns of `Table.matches`.
MATCHES = (
    "word_in_request",
    "closest_request_word",
    "word_like_request",
    "word_in_context",
    "word_order",
    "word_weight",
    "plain_word_order",
    "shared_word_pairs",
    "option_like_request",
    "is_none",
)

# Words (snake_case is split) and symbols, but not the punctuation of a sentence.
_WORD = re.compile(r"[^\W_]+|[^\w\s.,;:!?'\"\u2019]")
# Wordy options share this much weight on average, so that length alone brings no certainty.
_MOST_WEIGHT = 4.0
_TABLE_OPTIONS = 4096

Ints = NDArray[np.intp]


@dataclass(frozen=True, kw_only=True, slots=True)
class Reading:
    """What is encoded besides the request and single words, and whether "none" is scored."""

    whole_options: bool
    context: bool
    none: bool


@dataclass(frozen=True, kw_only=True, slots=True)
class Table:
    """Some questions, with their options laid end to end from each one's place in `starts`.

    `requests`, `contexts` (zeros if unread) and `words` hold vectors, a row each. `bags` has a row
    for each option, with the weight of word w of question i in column i * len(words) + w.
    """

    starts: Ints
    requests: Floats
    contexts: Floats
    words: Floats
    bags: sparse.csr_array
    matches: Floats

    @property
    def sizes(self) -> Ints:
        """How many options each question has."""
        return np.diff(self.starts, append=len(self.matches))


def tabulate(encoder: Encoder, questions: Iterable[Question], reading: Reading) -> Iterator[Table]:
    """The questions in order, in tables of bounded size."""
    batch: list[Question] = []
    options = 0
    for question in questions:
        batch.append(question)
        options += max(len(question.options), 8)
        if options >= _TABLE_OPTIONS:
            yield _table(encoder, batch, reading)
            batch, options = [], 0
    if batch:
        yield _table(encoder, batch, reading)


def words_of(text: str) -> list[str]:
    """A text's words in lower case; the text itself if it has none."""
    return _WORD.findall(text.lower()) or [text]


def _table(encoder: Encoder, questions: Sequence[Question], reading: Reading) -> Table:
    # "None of these" is one more option, of one word.
    none = [[NONE_OF_THESE]] if reading.none else []
    spelled = {option: words_of(option) for row in questions for option in row.options}
    options = [[spelled[option] for option in row.options] + none for row in questions]
    asked = [words_of(row.instruction) for row in questions]

    index = _numbered(word for option in [*spelled.values(), *none] for word in option)
    asked_index = _numbered(word for request in asked for word in request)
    vectors = encoder.encode([*index, *asked_index, *(row.instruction for row in questions)])
    words, asked_words, requests = np.split(vectors, np.cumsum([len(index), len(asked_index)]))
    contexts = np.zeros_like(requests)
    if reading.context:
        contexts = encoder.encode([row.context for row in questions])

    starts = np.cumsum([0, *map(len, options)])
    matches = np.zeros((starts[-1], len(MATCHES)), dtype=np.float32)
    bags = []
    for i, question in enumerate(questions):
        bag = _bag(options[i])
        numbers = np.array([index[word] for word in bag.vocabulary])
        request_words = asked_words[[asked_index[word] for word in asked[i]]]
        block = matches[starts[i] : starts[i + 1]]
        found = _word_matches(bag, words[numbers], requests[i], request_words, asked[i], question)
        found["shared_word_pairs"] = bag.scale * _shared_pairs(options[i], asked[i])
        for name, column in found.items():
            block[:, MATCHES.index(name)] = column
        if reading.none:
            block[-1] = np.array(MATCHES) == "is_none"
        bags.append((bag.weight, starts[i] + bag.option, i * len(words) + numbers[bag.word]))

    if reading.whole_options:
        whole = dict(zip(spelled, encoder.encode(list(spelled)), strict=True))
        for start, question, request in zip(starts, questions, requests, strict=False):
            cosines = np.array([whole[option] for option in question.options]) @ request
            matches[start : start + len(cosines), MATCHES.index("option_like_request")] = (
                10 * cosines
            )

    weights, rows, columns = map(np.concatenate, zip(*bags, strict=True))
    shape = (len(matches), len(questions) * len(words))
    return Table(
        starts=starts[:-1],
        requests=requests.copy(),
        contexts=contexts,
        words=words.copy(),
        bags=sparse.csr_array((weights.astype(np.float32), (rows, columns)), shape=shape),
        matches=matches,
    )


@dataclass(frozen=True, kw_only=True, slots=True)
class _Bag:
    """One question's options, with an entry in each array for each word of each option.

    `word` points into `vocabulary`, and `place` runs from -1 to 1 along an option.
    """

    vocabulary: list[str]
    option: Ints
    word: Ints
    place: NDArray[np.float64]
    weight: NDArray[np.float64]
    scale: float


def _bag(options: Sequence[Sequence[str]]) -> _Bag:
    index = _numbered(word for option in options for word in option)
    lengths = np.array([len(option) for option in options])
    option = np.repeat(np.arange(len(options)), lengths)
    word = np.array([index[word] for words in options for word in words])
    position = np.arange(len(word)) - (np.cumsum(lengths) - lengths)[option]

    # A word weighs log((options + 1) / options that hold it) / 2, shared among its repeats.
    pairs, pair, repeats = np.unique(
        option * len(index) + word, return_inverse=True, return_counts=True
    )
    holders = np.bincount(pairs % len(index))
    weight = np.log((len(options) + 1) / holders[word]) / 2 / repeats[pair]
    scale = min(1.0, _MOST_WEIGHT * len(options) / weight.sum())
    return _Bag(
        vocabulary=list(index),
        option=option,
        word=word,
        place=_centred(position, lengths[option]),
        weight=scale * weight,
        scale=scale,
    )


def _word_matches(
    bag: _Bag,
    words: Floats,
    request: Floats,
    request_words: Floats,
    asked: Sequence[str],
    question: Question,
) -> dict[str, NDArray[np.float64]]:
    """Matches that are sums over an option's words, each scaled to vary by about one."""
    cosines = request_words @ words.T
    closest = cosines.max(axis=0)[bag.word]
    # Positive where a word and its counterpart in the request lie on the same side of the middle.
    order = bag.place * _centred(cosines.argmax(axis=0), len(asked))[bag.word] * closest**2
    in_request, in_context = set(asked), set(words_of(question.context))
    terms = {
        "word_in_request": np.array([word in in_request for word in bag.vocabulary])[bag.word],
        "closest_request_word": 3 * closest - 1.5,
        "word_like_request": 5 * (words @ request)[bag.word] - 1,
        "word_in_context": np.array([word in in_context for word in bag.vocabulary])[bag.word],
        "word_order": order,
        "word_weight": 1.0,
    }
    sums = {name: np.bincount(bag.option, bag.weight * term) for name, term in terms.items()}
    return sums | {"plain_word_order": np.bincount(bag.option, bag.scale * order)}


def _shared_pairs(options: Sequence[Sequence[str]], asked: Sequence[str]) -> NDArray[np.float64]:
    pairs = set(pairwise(asked))
    return np.array([len(pairs.intersection(pairwise(option))) for option in options]) / 2


def _centred(position: Ints, length: Ints | int) -> NDArray[np.float64]:
    """Positions along a text, from -1 at its first word to 1 at its last."""
    return (2.0 * position - (length - 1)) / np.maximum(length - 1, 1)


def _numbered(words: Iterable[str]) -> dict[str, int]:
    return {word: number for number, word in enumerate(dict.fromkeys(words))}
