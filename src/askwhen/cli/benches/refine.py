"""A vision-language planner in the street, before and after it learns from its own proved plans."""

import argparse
from dataclasses import replace
from typing import Any

from askwhen.core.extras import require
from askwhen.refine.settings import MODEL

QUICK_LIMITS = (
    "A quick run cannot show how much refinement gains: it has one short round and 30 scenes. "
    "'Interval' is the 95% interval of goals within rules. To compare methods, leave out --quick."
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--control", action="store_true", help="only the conditional plan, which needs no planner"
    )
    parser.add_argument(
        "--seed",
        metavar="N",
        type=int,
        action="append",
        help="refine with this seed; may be repeated (default: 0, 1 and 2; with --quick, 0)",
    )


def run(args: argparse.Namespace) -> list[dict[str, Any]]:
    require("sim", "local")
    from askwhen.bench.refine.experiment import FULL, QUICK, bench, control

    size = QUICK if args.quick else FULL
    size = replace(size, seeds=list(dict.fromkeys(args.seed or size.seeds)))
    return control(size) if args.control else bench(size, args.model or MODEL)
