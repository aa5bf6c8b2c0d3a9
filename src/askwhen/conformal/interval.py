"""The sampling error of a share."""


def interval(count: int, total: int) -> tuple[float, float]:
    """The exact (Clopper-Pearson) 95% interval of `count` out of `total`."""
    from scipy.special import betaincinv

    low = float(betaincinv(count, total - count + 1, 0.025)) if count else 0.0
    high = float(betaincinv(count + 1, total - count, 0.975)) if count < total else 1.0
    return low, high
