"""The arguments of the commands that load a gate or judge proposals."""

import argparse
from typing import cast

from askwhen.gate.gate import Gate
from askwhen.gate.scoring import Judge
from askwhen.gate.store import load_gate
from askwhen.scorers.function import import_object


def add_gate_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("gate", metavar="GATE", help="the folder that `calibrate` wrote")
    parser.add_argument(
        "--model",
        metavar="SPEC",
        action="append",
        help="the gate's model, if it has moved or is python:module:name; repeat for a blend",
    )
    parser.add_argument("--base-url", metavar="URL", help="the model's server, if it has moved")


def gate_from(args: argparse.Namespace) -> Gate:
    return load_gate(args.gate, scorer=args.model, base_url=args.base_url)


def add_judge_flag(parser: argparse.ArgumentParser, what: str = "a proposed option") -> None:
    parser.add_argument(
        "--judge",
        metavar="python:MODULE:NAME",
        help=f"your function(example, option), which says whether {what} is acceptable",
    )


def judge_from(args: argparse.Namespace) -> Judge | None:
    return cast(Judge, import_object(args.judge)) if args.judge else None
