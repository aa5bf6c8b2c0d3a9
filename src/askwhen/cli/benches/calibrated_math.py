"""Confidence in words on CalibratedMath: each method of Lin et al., and their combination."""

import argparse
import logging
from pathlib import Path
from typing import Any

from askwhen.core.atomic import check_folder

QUICK_LIMITS = (
    "A quick run shows only that every method runs. Its model is taught too little to learn a "
    "confidence, and may lose to the constant. To compare methods, leave out --quick."
)
_LEFT_OUT = ("model", "labels")
_log = logging.getLogger("askwhen")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--plots",
        metavar="FOLDER",
        type=Path,
        default=Path("calibrated-math-plots"),
        help="where the reliability diagrams go (default: calibrated-math-plots)",
    )


def run(args: argparse.Namespace) -> list[dict[str, Any]]:
    from askwhen.bench.calibrated_math.experiment import FULL, QUICK, run_experiment
    from askwhen.confidence.teaching import DEFAULT_MODEL

    model, plots = args.model or DEFAULT_MODEL, args.plots
    check_folder(plots)
    rows = run_experiment(model, QUICK if args.quick else FULL, plots)
    _log.info("The reliability diagrams are in %s.", plots)
    if args.json:
        return rows
    _log.info(
        "The model is %s. '+50' is the median after refitting on 50 labels, each method with the "
        "same freedom; 'platt mse' is after a new slope and bias alone. The paper's "
        "figures are only context: it used GPT-3, with 175 billion parameters.",
        model,
    )
    return [{name: value for name, value in row.items() if name not in _LEFT_OUT} for row in rows]
