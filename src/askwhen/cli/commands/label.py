"""Mark the acceptable options of each question. Stop at any time, and run it again to go on."""

import argparse
from contextlib import nullcontext
from pathlib import Path

from askwhen import InputError, label, read_conversations, read_examples
from askwhen.cli.gate_flags import add_judge_flag, add_options_flag, judge_from
from askwhen.cli.scorer_flags import add_scorer_flags, scorer_from_flags
from askwhen.core.atomic import locked
from askwhen.core.plural import counted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("questions", metavar="QUESTIONS", help="JSON Lines, JSON, CSV or TSV")
    parser.add_argument(
        "-o",
        "--output",
        metavar="EXAMPLES",
        required=True,
        help="where the rows and labels are kept",
    )
    parser.add_argument(
        "--conversations",
        action="store_true",
        help="QUESTIONS holds an agent's recorded conversations: label each tool call in them",
    )
    add_options_flag(parser)
    parser.add_argument("--train", metavar="EXAMPLES", help="the rows that --model will learn from")
    add_judge_flag(parser, "an option")
    add_scorer_flags(parser)


def run(args: argparse.Namespace) -> None:
    if args.questions == "-" and not args.judge:
        raise InputError("Your answers come from standard input, so give the questions as a file.")
    questions = (read_conversations if args.conversations else read_examples)(args.questions)
    busy = f"Another `askwhen label` is writing {args.output}. End it, or name another file."
    with nullcontext() if args.output == "-" else locked(Path(args.output), busy=busy):
        rows = label(
            questions,
            args.output,
            options=args.options or (),
            scorer=scorer_from_flags(args),
            train=read_examples(args.train) if args.train else None,
            judge=judge_from(args),
        )
    done = sum(row.acceptable is not None for row in rows)
    print(f"\n{done:,} of {counted(len(rows), 'row is', 'rows are')} labelled in {args.output}")
    if done < len(rows):
        print("Run the same command to go on.")
