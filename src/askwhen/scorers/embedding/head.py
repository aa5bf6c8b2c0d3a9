"""The ranking head: a conditional logit over each question's options.

    logit(option) = matches · m + Σ_words weight · [request, context, 1] W word

The first term carries over to words that training never saw. The second learns which words of an
option go with which requests, such as "compost" with "it is rotten".
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from askwhen.models.encoder import Floats
from askwhen.scorers.embedding.features import MATCHES, Table
from askwhen.scorers.embedding.words import Doubles

# The head before any fitting, and the centre of the prior: similarity alone.
_SIMILARITY = {
    "option_like_request": 1.0,
    "closest_request_word": 0.5,
    "shared_word_pairs": 0.5,
    "word_order": 0.5,
}
# The prior's standard deviations for the entries of W; those of m have 1.
_REQUEST_SPREAD, _CONTEXT_SPREAD, _CONSTANT_SPREAD = 5.0, 3.0, 1.0
# W is fitted within the leading principal directions of the training vectors.
_QUERY_RANK, _WORD_RANK = 192, 128
_ITERATIONS = 100


@dataclass(frozen=True, kw_only=True, slots=True)
class Head:
    """m, and W in two factors: W = pairing @ word_axes.T. Without them, W is zero."""

    match_weights: Floats
    pairing: Floats
    word_axes: Floats

    def probabilities(self, table: Table) -> Doubles:
        """For the table's options, end to end."""
        queries = _queries(table.requests, table.contexts)
        affinity = (queries @ self.pairing) @ (table.words @ self.word_axes).T
        logits = table.matches @ self.match_weights + table.bags @ affinity.ravel()
        return np.exp(_log_softmax(logits, table))


def similarity_head(width: int) -> Head:
    """The head that has seen no examples, for vectors of this length."""
    return Head(
        match_weights=np.array([_SIMILARITY.get(name, 0) for name in MATCHES], dtype=np.float32),
        pairing=np.zeros((2 * width + 1, 0), dtype=np.float32),
        word_axes=np.zeros((width, 0), dtype=np.float32),
    )


class HeadFitter:
    """Fits heads on any subset of some tables' questions.

    `targets` holds, for each table, the wanted probability of each option.
    """

    def __init__(self, tables: Sequence[Table], targets: Sequence[Doubles]) -> None:
        from scipy.linalg import block_diag

        request_axes = _principal_axes([table.requests for table in tables], _QUERY_RANK)
        context_axes = _principal_axes([table.contexts for table in tables], _QUERY_RANK)
        # With the spreads folded into the axes, the prior on what is fitted is standard normal.
        self._query_axes = block_diag(
            _REQUEST_SPREAD * request_axes, _CONTEXT_SPREAD * context_axes, _CONSTANT_SPREAD
        ).astype(np.float32)
        self._word_axes = _principal_axes([table.words for table in tables], _WORD_RANK)
        self._queries = [_queries(t.requests, t.contexts) @ self._query_axes for t in tables]
        self._words = [table.words @ self._word_axes for table in tables]
        self._tables, self._targets = tables, targets
        self._start = similarity_head(len(self._word_axes))

    def fit(self, used: Sequence[NDArray[np.bool_]]) -> Head:
        """The likeliest head, given the questions that are `used` in each table."""
        size = len(MATCHES) + self._query_axes.shape[1] * self._word_axes.shape[1]
        counted = [np.repeat(mask, t.sizes) for mask, t in zip(used, self._tables, strict=True)]
        match_weights, pairing = self._unpack(most_likely(lambda x: self._loss(x, counted), size))
        return replace(
            self._start,
            match_weights=match_weights,
            pairing=self._query_axes @ pairing,
            word_axes=self._word_axes,
        )

    def _unpack(self, x: Doubles) -> tuple[Floats, Floats]:
        change, pairing = np.split(x.astype(np.float32), [len(MATCHES)])
        shape = (self._query_axes.shape[1], self._word_axes.shape[1])
        return self._start.match_weights + change, pairing.reshape(shape)

    def _loss(self, x: Doubles, counted: Sequence[NDArray[np.bool_]]) -> tuple[float, Doubles]:
        """The cross-entropy summed over questions, and its gradient."""
        match_weights, pairing = self._unpack(x)
        loss, gradient = 0.0, np.zeros_like(x)
        parts = zip(self._tables, self._queries, self._words, self._targets, counted, strict=True)
        for table, queries, words, target, mask in parts:
            affinity = np.linalg.multi_dot([queries, pairing, words.T])
            logits = table.matches @ match_weights + table.bags @ affinity.ravel()
            log_p = _log_softmax(logits, table)
            loss -= float((target * log_p)[mask].sum())
            error = (mask * (np.exp(log_p) - target)).astype(np.float32)
            word_error = (table.bags.T @ error).reshape(affinity.shape)
            gradient[: len(MATCHES)] += error @ table.matches
            gradient[len(MATCHES) :] += np.linalg.multi_dot([queries.T, word_error, words]).ravel()
        return loss, gradient


def most_likely(loss: Callable[[Doubles], tuple[float, Doubles]], size: int) -> Doubles:
    """The x that minimizes loss(x) + |x|² / 2, where `loss` also returns its gradient."""
    from scipy.optimize import minimize

    def penalized(x: Doubles) -> tuple[float, Doubles]:
        value, gradient = loss(x)
        return value + float(x @ x) / 2, gradient + x

    result = minimize(
        penalized,
        np.zeros(size),
        jac=True,
        method="L-BFGS-B",
        options={"maxiter": _ITERATIONS, "ftol": 1e-5, "maxcor": 6},
    )
    return np.asarray(result.x, dtype=np.float64)


def _queries(requests: Floats, contexts: Floats) -> Floats:
    return np.hstack([requests, contexts, np.ones_like(requests[:, :1])])


def _principal_axes(blocks: Sequence[Floats], most: int) -> Floats:
    """Orthonormal columns: the leading directions that the blocks' rows span."""
    second_moment = sum(block.T.astype(np.float64) @ block for block in blocks)
    variances, axes = np.linalg.eigh(second_moment)
    spanned = axes[:, variances > 1e-6 * variances[-1]]
    return spanned[:, -most:].astype(np.float32)


def _log_softmax(logits: Floats, table: Table) -> Doubles:
    """Within each question."""
    sizes = table.sizes
    shifted = logits.astype(np.float64) - np.repeat(
        np.maximum.reduceat(logits, table.starts), sizes
    )
    totals = np.add.reduceat(np.exp(shifted), table.starts)
    return np.asarray(shifted - np.repeat(np.log(totals), sizes))
