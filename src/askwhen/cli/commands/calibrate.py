"""Make a gate from labelled examples, and say what it promises."""

import argparse
from pathlib import Path

from askwhen import calibrate, read_examples
from askwhen.cli.gate_flags import add_judge_flag, judge_from
from askwhen.cli.printing import expectation_text
from askwhen.cli.scorer_flags import add_scorer_flags, scorer_from_flags
from askwhen.gate.promise import POLICIES
from askwhen.gate.store import check_destination


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("examples", metavar="EXAMPLES", help="JSON Lines, JSON, CSV or TSV; - is standard input")
    add("-o", "--output", metavar="GATE", type=Path, required=True, help="the folder to write")
    add("--train", metavar="EXAMPLES", help="other rows, which the scorer learns from first")
    add("--rules", metavar="RULES", help="a rules file: the gate refuses what it forbids")
    add("--target", type=float, default=0.9, help="the share of tasks that succeed (default 0.9)")
    how_sure = parser.add_mutually_exclusive_group().add_argument
    how_sure("--confidence", type=float, default=0.95, help="of the promise (default 0.95)")
    how_sure(
        "--on-average", action="store_true", help="promise it only on average: fewer questions"
    )
    add(
        "--policy",
        choices=POLICIES,
        default="fewest",
        help="fewest questions (default); KnowNo's sets; or precise, where the target is the share "
        "of right actions among tasks done without asking",
    )
    add("--menu", type=int, default=5, help="how many options a question offers (default 5)")
    add("--seed", type=int, default=0, help="for the split, when there is no --train (default 0)")
    add_judge_flag(parser)
    add_scorer_flags(parser)


def run(args: argparse.Namespace) -> None:
    check_destination(args.output)
    gate = calibrate(
        read_examples(args.examples),
        train=read_examples(args.train) if args.train else None,
        scorer=scorer_from_flags(args),
        rules=args.rules,
        target=args.target,
        confidence=None if args.on_average else args.confidence,
        policy=args.policy,
        menu=args.menu,
        judge=judge_from(args),
        seed=args.seed,
    )
    gate.save(args.output)
    print(f"{gate.promise}\n{expectation_text(gate)}\nSaved the gate in {args.output}")
