"""Write labelled examples of a seeded task."""

import argparse
import logging

from askwhen import write_examples
from askwhen.tasks import TASKS, generate


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("task", metavar="TASK", choices=TASKS, help=f"one of: {', '.join(TASKS)}")
    add("-n", "--count", type=int, required=True, help="how many episodes")
    add("-o", "--output", metavar="FILE", required=True, help=".jsonl, .json, .csv, .tsv, or -")
    add("--seed", type=int, default=0, help="another seed gives other rows (default 0)")
    add(
        "--split",
        choices=("test", "train"),
        default="test",
        help="test (default), for calibrating and evaluating, has wordings that train never uses",
    )


def run(args: argparse.Namespace) -> None:
    rows = generate(args.task, args.count, seed=args.seed, split=args.split)
    write_examples(rows, args.output)
    logging.getLogger("askwhen").info(f"Wrote {len(rows):,} rows to {args.output}")
