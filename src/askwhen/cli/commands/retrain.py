"""Train and calibrate a gate anew on the service's record, and swap it in if it asks less."""

import argparse
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from askwhen import load_gate, read_examples
from askwhen.cli.gate_flags import add_gate_arguments
from askwhen.cli.printing import expectation_text, stakes_text
from askwhen.core.errors import InputError
from askwhen.core.plural import counted
from askwhen.gate.manifest import read_manifest
from askwhen.gate.store import gate_folder
from askwhen.gate.uncalibrated import Unchosen

if TYPE_CHECKING:
    from askwhen.record.retrain.retrain import Retraining


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_gate_arguments(parser)
    add = parser.add_argument
    add("--db", metavar="FILE", type=Path, help="the service's record (default: the last served)")
    add("--dry-run", action="store_true", help="only compare the old gate and the new")
    add("--now", action="store_true", help="try a new gate although little is new")
    add(
        "--rows",
        metavar="FILE",
        type=Path,
        action="append",
        default=[],
        help="a file from which the gate was made, if it has moved; may be repeated",
    )
    add("--forget", action="store_true", help="go on without first rows that cannot be found")
    one_of = parser.add_mutually_exclusive_group().add_argument
    one_of("--train", metavar="EXAMPLES", help="more rows to learn from")
    one_of("--keep-scorer", action="store_true", help="only recalibrate")
    one_of("--undo", action="store_true", help="put back the gate that the last retrain replaced")


def run(args: argparse.Namespace) -> None:
    from askwhen.record.location import check_not_stale, live_record
    from askwhen.record.retrain.retrain import retrain
    from askwhen.record.retrain.swap import note_try, replace_gate, taken_back, way_back

    if args.undo and args.dry_run:
        raise InputError("--undo has no dry run. Give one of them.")
    folder = gate_folder(args.gate)
    record = args.db or live_record(folder)
    load = partial(load_gate, scorer=args.model, base_url=args.base_url, vetoes=args.veto)
    # For a gate that was made without a model, --model names the one to train.
    is_unchosen = read_manifest(folder).scorer.settings.get("kind") == Unchosen.kind
    old = load(folder, scorer=None) if is_unchosen else load(folder)
    check_not_stale(folder, old.identity, record)
    if is_unchosen and len(args.model or ()) > 1:
        raise InputError("Name one --model, or give a blend to `askwhen init`.")
    if args.undo:
        previous = taken_back(load(way_back(folder, old, record)), old)
        replace_gate(folder, old, previous)
        print(f"Put the previous gate back in {folder}\n{expectation_text(previous)}")
        return

    result = retrain(
        old,
        record,
        scorer=args.model[0] if is_unchosen and args.model else None,
        train=read_examples(args.train) if args.train else None,
        moved=args.rows,
        keep_scorer=args.keep_scorer,
        forget=args.forget,
        now=args.now or args.dry_run,
    )
    if result.candidate:
        print(f"{_made_of(result, record)}\n{_compared(result)}{stakes_text(result.candidate)}")
    if args.dry_run:
        print(f"{result.why} This was a dry run, so nothing was changed.")
    elif result.replaces:
        replace_gate(folder, old, new := result.gate)
        print(f"{result.why}\n{new.promise}\n{expectation_text(new)}")
        print(f"Saved it in {folder}, where a running service picks it up. --undo takes it back.")
    else:
        note_try(folder, old, result.gate)
        print(result.why if result.candidate else f"{result.why} --dry-run compares all the same.")


def _made_of(result: "Retraining", record: Path) -> str:
    assert result.candidate
    assert result.candidate.expected
    tasks = result.candidate.expected.episodes
    if not (result.answers or result.first or result.corrections):
        return (
            f"Recalibrated on {counted(tasks, 'task')}, with the audits in {record}. "
            "Nothing was trained."
        )
    also = f" and {counted(result.first, 'row')} from files" if result.first else ""
    also += f" and {counted(result.corrections, 'correction')}" if result.corrections else ""
    rows = f"{counted(result.answers, 'answer')} in {record}{also}"
    return f"Trained on {rows}, and calibrated on {counted(tasks, 'other task')}."


def _compared(result: "Retraining") -> str:
    both = result.comparison
    assert both
    return (
        f"On the same {counted(both.steps, 'recent step')}, the old gate asks on {both.old:.1%} "
        f"and the new on {both.new:.1%}."
    )
