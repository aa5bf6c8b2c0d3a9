"""Several requests in flight at once."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from threading import Event
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def in_parallel(work: Callable[[T], R], items: Sequence[T], workers: int) -> Iterator[R]:
    """`map` on threads. After a failure no item is started, and those under way are finished."""
    if workers == 1 or len(items) == 1:
        yield from map(work, items)
        return

    failures: list[Exception] = []
    stopped = Event()

    def unless_stopped(item: T) -> R:
        if stopped.is_set():
            raise CancelledError
        try:
            return work(item)
        except Exception as error:
            failures.append(error)
            stopped.set()
            raise

    with ThreadPoolExecutor(workers) as pool:
        try:
            yield from pool.map(unless_stopped, items)
        except CancelledError:
            raise failures[0] from None
        finally:
            stopped.set()
