"""A count with its noun, for messages."""


def counted(count: int, one: str, many: str = "") -> str:
    """As in "1 row" and "1,200 rows". Give `many` where an added s is wrong: "rows are"."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def verb(count: int, one: str, many: str) -> str:
    """The form that agrees with a count which stands elsewhere in the sentence."""
    return one if count == 1 else many


def out_of(count: int, total: int, noun: str, one: str = "", many: str = "") -> str:
    """As in "1 of 60 rows", or with the forms of a verb, "1 of 60 rows is"."""
    return f"{count:,} of {counted(total, noun)} {verb(count, one, many)}".rstrip()
