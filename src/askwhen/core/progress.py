"""Progress bars."""

from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


def progress(items: Iterable[T], what: str, total: int | None = None) -> Iterable[T]:
    """Show a bar on standard error, if that is a terminal and the work takes over a second."""
    from tqdm import tqdm

    return tqdm(items, desc=what, total=total, disable=None, delay=1, leave=False)
