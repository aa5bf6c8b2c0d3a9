"""Fine-tune a vision-language planner on those of its own plans that keep the rules."""

import argparse
from dataclasses import asdict, fields
from pathlib import Path
from typing import TYPE_CHECKING

from askwhen.cli.printing import table
from askwhen.core.errors import InputError
from askwhen.core.extras import require
from askwhen.core.plural import counted, out_of
from askwhen.core.terminal import one_line
from askwhen.refine.settings import FILTERS, TILE, Settings

if TYPE_CHECKING:
    from askwhen.refine.run import Report
    from askwhen.rules import Rules


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, usual = parser.add_argument, Settings()
    add(
        "scenes",
        metavar="SCENES",
        help="a file of rows with image, instruction, goal and the facts; or a folder of images",
    )
    add("--rules", metavar="RULES", required=True, help="the rules file")
    add("-o", "--output", metavar="FOLDER", type=Path, required=True, help="run again to resume")
    add("--tasks", metavar="FILE", help="rows of instruction and goal, each set in every image")
    add(
        "--detector",
        metavar="python:MODULE:NAME",
        help="your Detector, or a function from an RGB array to each fact's probability",
    )
    add("--model", metavar="SPEC", help=f"of the SmolVLM family (default {usual.model})")
    add("--gate", metavar="GATE", type=Path, help="a gate to recalibrate for the refined model")
    add("--examples", metavar="EXAMPLES", help="labelled rows for that recalibration")

    add = parser.add_argument_group("what is kept").add_argument
    add(
        "--filter",
        choices=FILTERS,
        help="plans that the checker proves and that reach the goal (default), or that pass the "
        "two scores of Bhatt et al.",
    )
    add("--judge", metavar="SPEC", help="the model for the paper's decision score")
    add("--level", type=float, help=f"the probability that settles a fact (default {usual.level})")
    add(
        "--needs",
        metavar="FACT",
        nargs="+",
        help="the facts that must be settled and that a plan may rely on (default: all reported)",
    )

    add = parser.add_argument_group("training").add_argument
    add("--steps", type=int, help=f"the most actions in a plan (default {usual.steps})")
    add("--rounds", type=int, help=f"of sampling and training (default {usual.rounds})")
    add("--epochs", type=int, help="in each round (default 1, or enough for 1,200 plans)")
    add("--tile", type=int, metavar="PIXELS", help=f"the images' size (default {TILE})")
    add("--learning-rate", type=float, metavar="RATE", help=f"(default {usual.learning_rate})")
    add("--seed", type=int, help=f"(default {usual.seed})")


def run(args: argparse.Namespace) -> int:
    given = {entry.name: getattr(args, entry.name) for entry in fields(Settings)}
    settings = Settings(**{name: value for name, value in given.items() if value is not None})
    if (args.gate is None) != (args.examples is None):
        raise InputError("Recalibration takes both --gate and --examples. Add the other.")
    require("local", "vision")
    from askwhen.core.files import read_examples
    from askwhen.refine.files import read_scenes
    from askwhen.refine.recalibration import Recalibration
    from askwhen.refine.seeing import as_detector
    from askwhen.rules import load_rules
    from askwhen.scorers.function import import_object

    rules = load_rules(args.rules)
    scenes = read_scenes(args.scenes, rules, args.tasks)
    detector = as_detector(import_object(args.detector)) if args.detector else None
    again = args.gate and Recalibration(gate=args.gate, examples=read_examples(args.examples))
    from askwhen.refine.run import refine  # Last, as PyTorch takes seconds to import.

    report = refine(scenes, rules, args.output, settings, detector=detector, recalibration=again)
    print(_text(report, rules, args.output))
    return 0 if report.outcome in ("replaced", "unchanged") else 1


def _text(report: "Report", rules: "Rules", output: Path) -> str:
    parts = []
    if report.kept < report.confident:
        scenes = out_of(report.confident - report.kept, report.confident, "scene")
        lines = [
            f"No plan passed in {scenes}. "
            f"What stopped the last round's {counted(report.sampled, 'plan')}:"
        ]
        for each in report.stopped_by:
            meaning = f". {rules.explain(each.name)}" if each.name in rules.names else ""
            lines.append(f"{each.plans:>7,}  {one_line(each.name + meaning)}")
            lines.append(f"{'':>9}For example: {one_line(each.example)}")
        parts.append("\n".join(lines))
    if report.standings:
        rows = [asdict(standing) for standing in report.standings]
        parts.append(f"On {counted(report.held_out, 'held-out scene')}:\n{table(rows)}")
    endings = {
        "replaced": f"The refined model is better. Use it as --model hf:{output / 'model'}",
        "unchanged": f"This model is in place already. Use it as --model hf:{output / 'model'}",
        "keeps fewer rules": "The refined model keeps the rules in fewer scenes, so it replaces "
        f"nothing. It is in {output / 'candidate'}. Try more scenes, more --rounds or a larger "
        "--tile.",
        "not better": "The refined model is no better, so it replaces nothing. It is in "
        f"{output / 'candidate'}. Try more scenes, more --rounds or a larger --tile.",
        "no plan passed": "Nothing was replaced. Check that these rules and the goals can be met "
        "together, or allow more --steps.",
    }
    parts.append(endings[report.outcome])
    if report.promise:
        parts.append(f"{report.promise}\nSaved the gate in {output / 'gate'}")
    return "\n\n".join(parts)
