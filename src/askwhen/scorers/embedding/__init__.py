"""The default scorer: a frozen sentence encoder, and a small head fitted on the user's rows."""

from askwhen.scorers.embedding.scorer import EmbeddingScorer, from_spec, restore

__all__ = ["EmbeddingScorer", "from_spec", "restore"]
