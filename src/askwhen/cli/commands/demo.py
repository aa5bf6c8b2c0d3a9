"""Build a gate for a kitchen robot, measure it, and try it with your own requests."""

import argparse
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from askwhen import Answer, Ask, Example, Gate, InputError
from askwhen.cli.printing import decision_text, evaluation_text, expectation_text
from askwhen.core.terminal import ask_text, read_answer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--target", type=float, default=0.9, help="success to promise (default 0.9)"
    )
    parser.add_argument("--seed", type=int, default=0, help="for the requests (default 0)")
    parser.add_argument("--report", metavar="FILE.html", help="also write a report, with plots")


def run(args: argparse.Namespace) -> None:
    from askwhen.cli.demo import run_demo

    demo = run_demo(target=args.target, seed=args.seed, report=args.report)
    print(f"\n{demo.gate.promise}\n{expectation_text(demo.gate)}")
    for row, decision in demo.shown:
        print(f'\n{row.context}\n"{row.instruction}"\n{decision_text(decision)}')
    if unclear := demo.unclear:
        print(f'\n{unclear.context}\n"{unclear.instruction}"')
        _hold_dialogue(demo.gate, unclear, partial(_answer_for, unclear))
    print(f"\n{evaluation_text(demo.gate, demo.evaluation)}")
    print(f"A robot that never asks succeeds in {demo.never_asking:.1%} of the same tasks.")
    if sys.stdin.isatty() and sys.stdout.isatty():
        try:
            _converse(demo.gate, demo.scenes)
        except (EOFError, KeyboardInterrupt):
            print()


def _converse(gate: Gate, scenes: list[Example]) -> None:
    print("\nYour turn. Type a request; 'next' changes the scene, and an empty line ends.")
    for scene in scenes:
        print(f"\n{scene.context}")
        while (request := input("You: ").strip()) != "next":
            if request in ("", "q", "quit", "exit"):
                return
            try:
                _hold_dialogue(gate, replace(scene, instruction=request), read_answer)
            except InputError as error:
                print(error)


def _hold_dialogue(gate: Gate, request: Example, answer: Callable[[Ask], Answer]) -> None:
    episode = gate.start()
    decision = episode.decide(request)
    last: Ask | None = None
    if isinstance(decision, Ask):
        print(f"ASK: {decision.reason}")
    while isinstance(decision, Ask):
        print(ask_text(decision, after=last))
        last = decision
        decision = episode.reply(answer(last))
    print(decision_text(decision))


def _answer_for(request: Example, ask: Ask) -> Answer:
    """The pick of the speaker, who meant the request's acceptable option."""
    rights = request.acceptable or ()
    meant = (value for value in ask.values for right in rights if str(value) in right)
    choice = next(meant, None)
    print(f"> {choice or 'none of these'}")
    return ask.answer(choice)
