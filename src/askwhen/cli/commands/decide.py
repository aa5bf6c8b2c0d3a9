"""Decide each question in a file: act, ask, look again or refuse."""

import argparse
from collections.abc import Sequence
from contextlib import nullcontext

from askwhen import InputError, read_examples
from askwhen.cli.gate_flags import add_gate_arguments, gate_from
from askwhen.cli.printing import decision_text, print_json
from askwhen.cli.ray_flag import add_ray_flag, spread_scoring
from askwhen.core.decision import Act, Ask, as_json
from askwhen.core.question import Example, by_episode, describe
from askwhen.core.terminal import ask_text, one_line, read_answer
from askwhen.gate.gate import Gate
from askwhen.memory import Memory


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_gate_arguments(parser)
    parser.add_argument(
        "questions", metavar="QUESTIONS", help="a file of rows; - is standard input"
    )
    how = parser.add_mutually_exclusive_group().add_argument
    how("--json", action="store_true", help="print a line of JSON for each")
    how("--interactive", action="store_true", help="answer the gate's questions in the terminal")
    parser.add_argument(
        "--memory",
        metavar="FILE",
        help="a store of memories: each row gets its person's answers, and with --interactive "
        "new ones are kept",
    )
    parser.add_argument("--robot", metavar="NAME", help="for rules that are kept for each robot")
    add_ray_flag(parser)


def run(args: argparse.Namespace) -> None:
    gate = gate_from(args)
    rows = read_examples(args.questions)
    with Memory(args.memory, create=args.interactive) if args.memory else nullcontext() as memory:
        if args.interactive:
            _converse(gate, rows, memory, args.robot)
            return
        rows = list(map(memory.recall, rows)) if memory else rows
    with spread_scoring(args):
        decisions = gate.decide_all(rows)
    for number, (row, decision) in enumerate(zip(rows, decisions, strict=True), 1):
        if args.json:
            print_json(as_json(decision, row.id))
        else:
            print(_heading(row, number), decision_text(decision), sep="\n", end="\n\n")


def _converse(
    gate: Gate, rows: Sequence[Example], memory: Memory | None, robot: str | None
) -> None:
    if memory and not (gate.rules and gate.rules.lasting):
        if nameless := next((row for row in rows if row.person is None), None):
            raise InputError(
                f"{describe(nameless)} has no 'person' to remember answers for. Add one."
            )
        print('To make an answer a standing one, add "always", as in "2 always".\n')
    for positions in by_episode(rows):
        episode = gate.start(memory, robot=robot)
        for position in positions:
            print(_heading(row := rows[position], position + 1))
            decision = episode.decide(row, can_look=False)
            last: Ask | None = None
            while isinstance(decision, Ask):
                print(ask_text(decision, after=last))
                last = decision
                decision = episode.reply(read_answer(last))
            print(decision_text(decision), end="\n\n")
            if isinstance(decision, Act):
                episode.did(row, decision.choice)


def _heading(row: Example, number: int) -> str:
    return f"[{one_line(row.id or str(number))}] {one_line(row.instruction)}"
