"""Random formulas, for tests that compare with brute force or with Spot."""

UNARY = ("!", "F ", "G ", "X ", "X[!] ", "F[<=1] ", "F[<=2] ", "G[<=1] ", "G[<=2] ")
BINARY = ("&", "|", "->", "<->", "U", "R", "W")


def formula(rng, names, depth, *, counting=True):
    if depth == 0 or rng.random() < 0.15:
        return rng.choice(names)
    left, right = (formula(rng, names, depth - 1, counting=counting) for _ in range(2))
    kind = rng.random()
    if counting and kind < 0.08:
        return f"at_most({rng.randrange(3)}, {left})"
    if kind < 0.55:
        return f"{rng.choice(UNARY)}({left})"
    return f"({left}) {rng.choice(BINARY)} ({right})"


def condition(rng, names):
    left, right = (rng.choice(["", "!"]) + rng.choice(names) for _ in range(2))
    return rng.choice([left, f"{left} & {right}", f"{left} | {right}"])
