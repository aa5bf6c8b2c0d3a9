"""What is known of the facts in one tick. Each fact is one bit of an integer."""

from collections.abc import Iterator

# The facts known to be true, and those known to be false. A plain pair: searches make millions.
Cube = tuple[int, int]

ANYTHING: Cube = (0, 0)


def restricted(cube: Cube, facts: int) -> Cube:
    return cube[0] & facts, cube[1] & facts


def overridden(cube: Cube, by: Cube) -> Cube:
    """What either cube knows; where they differ, what `by` says."""
    return cube[0] & ~by[1] | by[0], cube[1] & ~by[0] | by[1]


def compatible(one: Cube, other: Cube) -> bool:
    return not (one[0] & other[1] or one[1] & other[0])


def bits(facts: int) -> Iterator[int]:
    while facts:
        lowest = facts & -facts
        yield lowest
        facts ^= lowest
