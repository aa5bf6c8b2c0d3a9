"""The arguments of the commands that make a gate, load one, or judge proposals."""

import argparse
import json
import logging
from pathlib import Path
from typing import Any, cast

from askwhen.core.credentials import refuse_secrets
from askwhen.core.plural import counted
from askwhen.gate.gate import Gate
from askwhen.gate.policies import POLICIES
from askwhen.gate.promise import PER
from askwhen.gate.roles import audits_missing
from askwhen.gate.saving import check_destination
from askwhen.gate.scoring import Judge
from askwhen.gate.store import load_gate
from askwhen.scorers.function import import_object


def add_making_flags(parser: argparse.ArgumentParser) -> None:
    """Add the new gate's folder, its rules, options and vetoes, and its promise."""
    add = parser.add_argument
    add("-o", "--output", metavar="GATE", type=Path, required=True, help="the folder to write")
    ruled = parser.add_mutually_exclusive_group().add_argument
    ruled("--rules", metavar="RULES", help="a rules file: the gate refuses what it forbids")
    ruled("--drop-rules", action="store_true", help="replace a gate that has rules by one without")
    add_options_flag(parser)
    add("--skills", metavar="FILE", help="a JSON list of function definitions, for calls")
    add(
        "--veto",
        metavar="SPEC",
        action="append",
        default=[],
        help="a further check that the top option answers the request: words, entailment[:REPO] "
        "or python:module:name; may be repeated",
    )
    add("--no-default-vetoes", action="store_true", help="switch off the default scorer's veto")
    add("--target", type=float, default=0.9, help="the share of tasks that succeed (default 0.9)")
    how_sure = parser.add_mutually_exclusive_group().add_argument
    how_sure("--confidence", type=float, default=0.95, help="of the promise (default 0.95)")
    how_sure(
        "--on-average", action="store_true", help="promise it only on average: fewer questions"
    )
    add(
        "--policy",
        choices=POLICIES,
        help="; ".join(f"{name}: {one.describes}" for name, one in POLICIES.items())
        + " (default: dialogue with --skills, and else fewest)",
    )
    add(
        "--stakes",
        metavar="SKILL=STAKE,...",
        action="append",
        default=[],
        help="for each skill named: its own target, ask (always) or act (whenever the rules "
        "allow), as in 'refund=0.99,delete=ask,search=act'",
    )
    add(
        "--per",
        choices=PER,
        default="episode",
        help="episode (default): the target is the share of whole tasks; step: of a task's steps, "
        "which asks less in long tasks, and remembers answers where rows have a person",
    )
    add("--menu", type=int, default=5, help="how many options a question offers (default 5)")


def check_making(args: argparse.Namespace) -> None:
    """Refuse, before any model runs, what saving the gate would refuse."""
    check_destination(args.output, keeps_rules=bool(args.rules or args.drop_rules))
    try:
        request = json.loads(args.request or "{}")
    except (ValueError, RecursionError):
        return  # Opening the scorer says what is wrong with it.
    refuse_secrets({"--request": request, "--base-url": args.base_url}, "This command")


def making_from(args: argparse.Namespace) -> dict[str, Any]:
    """What `add_making_flags` added but the folder, as keyword arguments."""
    return {
        "rules": args.rules,
        "options": args.options or (),
        "skills": args.skills or (),
        "vetoes": args.veto,
        "default_vetoes": not args.no_default_vetoes,
        "target": args.target,
        "confidence": None if args.on_average else args.confidence,
        "policy": args.policy,
        "stakes": ",".join(args.stakes),
        "per": args.per,
        "menu": args.menu,
    }


def add_gate_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("gate", metavar="GATE", help="the folder that `calibrate` or `init` wrote")
    parser.add_argument(
        "--model",
        metavar="SPEC",
        action="append",
        help="the gate's model, if it has moved or is python:module:name; repeat for a blend",
    )
    parser.add_argument("--base-url", metavar="URL", help="the model's server, if it has moved")
    parser.add_argument(
        "--veto",
        metavar="SPEC",
        action="append",
        default=[],
        help="a veto of the gate's, if it is python:module:name or its model has moved",
    )


def gate_from(args: argparse.Namespace) -> Gate:
    gate = load_gate(args.gate, scorer=args.model, base_url=args.base_url, vetoes=args.veto)
    if not gate.calibrated:
        logging.getLogger("askwhen").info(uncalibrated_text(gate))
    return gate


def uncalibrated_text(gate: Gate) -> str:
    """How many audits a gate from `init` needs."""
    most, least = audits_missing(gate), audits_missing(gate, own_scores=True)
    unless = f", or {least} if the questions bring their own scores" if least < most else ""
    audits = counted(most, "audit")
    return f"This gate always asks until it is calibrated. That takes {audits} in all{unless}."


def add_options_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--options", metavar="FILE", help="one option a line, for every row that has none"
    )


def add_judge_flag(parser: argparse.ArgumentParser, what: str = "a proposed option") -> None:
    parser.add_argument(
        "--judge",
        metavar="python:MODULE:NAME",
        help=f"your function(example, option), which says whether {what} is acceptable",
    )


def judge_from(args: argparse.Namespace) -> Judge | None:
    return cast(Judge, import_object(args.judge)) if args.judge else None
