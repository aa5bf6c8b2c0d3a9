"""Reading a ballot by counting sampled replies, for models without logprobs."""

import re
from collections import Counter
from collections.abc import Sequence

from askwhen.core.language import LanguageModel, Prompt
from askwhen.scorers.language.ballot import Ballot
from askwhen.scorers.language.wording import one_line

_REPLY_TOKENS = 32
_VOTE = re.compile(
    r"""\W* (?i: (?:the\s+)? (?:answer|option|letter) (?:\s+is)? \W+ )?
        (?P<letter>[A-Z])
        (?: [^\w\n]* (?: \n (?!\W*[A-Z](?:\W*$|[).:])) .* )?  # Alone, and no second letter follows.
          | [).:][ *]+ (?P<words>[^\n]+) (?: \n (?!\W*[A-Z][).:]) .* )? )""",
    re.VERBOSE | re.DOTALL,
)


def vote_shares(
    model: LanguageModel, prompts: Sequence[Prompt], ballots: Sequence[Ballot], votes: int
) -> list[list[float]]:
    """For each ballot, each letter's share of the votes, unreadable ones included in the whole.

    One more vote is split evenly, since a count can show no option to be certain or impossible.
    """
    replies = model.generate(prompts, max_tokens=_REPLY_TOKENS, temperature=1.0, samples=votes)
    rows = []
    for ballot, texts in zip(ballots, replies, strict=True):
        counts = Counter(read_vote(text, ballot) for text in texts)
        # With an unreadable vote among them, the whole gains one more of those too.
        whole = len(texts) + 1 + (None in counts)
        extra = 1 / len(ballot.letters)
        rows.append([(counts[letter] + extra) / whole for letter in ballot.letters])
    return rows


def read_vote(reply: str, ballot: Ballot) -> str | None:
    """The letter that `reply` chooses, or None if that is in any doubt."""
    spelled = dict(zip(ballot.letters, (_plain(one_line(c)) for c in ballot.choices), strict=True))
    match = _VOTE.fullmatch(reply.strip())
    if match and match["letter"] in spelled:
        # The option's words may follow its letter, as far as the reply had room for them.
        agrees = spelled[match["letter"]].startswith(_plain(match["words"] or ""))
        return match["letter"] if agrees else None
    named = [letter for letter, words in spelled.items() if words == _plain(reply)]
    return named[0] if len(named) == 1 and reply.strip() else None


def _plain(text: str) -> str:
    return text.casefold().strip(" \n.*\"'")
