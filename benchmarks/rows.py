"""How a benchmark reports: a line of JSON for each row, which record.py keeps."""

import json


def show(table, seeds=(), **figures):
    """`seeds` are the first and the last that the row used, or none if nothing was drawn."""
    row = {"table": table, **figures, "seeds": list(seeds)}
    print(json.dumps(row, default=lambda number: number.item(), allow_nan=False), flush=True)
