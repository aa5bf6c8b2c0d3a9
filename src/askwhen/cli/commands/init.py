"""Make a gate without any data: it always asks, until its audits can calibrate it."""

import argparse
import shlex
from collections.abc import Iterator

from askwhen import InputError
from askwhen.cli.gate_flags import add_making_flags, check_making, making_from, uncalibrated_text
from askwhen.cli.scorer_flags import add_scorer_flags, scorer_from_flags
from askwhen.core.plural import counted
from askwhen.gate.gate import Gate
from askwhen.gate.roles import learns
from askwhen.gate.stake import ACT
from askwhen.gate.stakes.levels import subject
from askwhen.gate.store import holds_calibrated_gate
from askwhen.gate.uncalibrated import init_gate


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_making_flags(parser)
    parser.add_argument(
        "--views",
        metavar="N",
        type=int,
        default=0,
        help="look until there are N views (default: take those that a question brings)",
    )
    add_scorer_flags(parser)


def run(args: argparse.Namespace) -> None:
    if holds_calibrated_gate(args.output):
        raise InputError(f"{args.output} holds a calibrated gate. Name another folder.")
    check_making(args)
    scorer = scorer_from_flags(args)
    gate = init_gate(scorer=scorer, views=args.views, **making_from(args))
    gate.save(args.output, drop_rules=args.drop_rules)
    functions = [f"--model={spec}" for spec in args.model or () if spec.startswith("python:")]
    functions += [f"--veto={spec}" for spec in args.veto if spec.startswith("python:")]
    named = shlex.join([str(args.output), *functions])
    print(f"{uncalibrated_text(gate)}\nThen it will promise this. {gate.promise}")
    for line in _stakes_text(gate):
        print(line)
    print(f"Saved the gate in {args.output}")
    print(f"Collect the audits with `askwhen serve {named}`, then run `askwhen retrain {named}`.")
    print(f"An agent needs no service: Approver({str(args.output)!r}) records its approvals.")


def _stakes_text(gate: Gate) -> Iterator[str]:
    """A skill with a target of its own counts only the audits that propose it."""
    for name, standing in gate.stakes.items():
        if standing.missing:
            audits = standing.missing * (2 if learns(gate) else 1)
            needed = counted(audits, "audit has", "audits have")
            yield f"{subject(name)} asks until about {needed} proposed it."
        elif standing.stake == ACT:
            yield f"{subject(name)} {standing}."
