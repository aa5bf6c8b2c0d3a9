"""How the steps already taken are told to a scorer."""

from collections.abc import Sequence


def with_history(context: str, done: Sequence[str]) -> str:
    """`context`, followed by a line for each action done so far.

    Calibration rows and live steps must spell this alike, or their scores are not exchangeable.
    """
    lines = [f"Done: {action}" for action in done]
    return "\n".join([context, *lines] if context else lines)
