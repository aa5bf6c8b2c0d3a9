"""Show where each rule stands for each robot, person or value, those changed last first."""

import argparse
import logging
from dataclasses import asdict

from askwhen.cli.printing import print_json
from askwhen.core.errors import InputError
from askwhen.core.plural import counted
from askwhen.core.terminal import one_line
from askwhen.memory import Memory, RuleState


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("store", metavar="FILE", help="the store of memories")
    add("rule", metavar="RULE", nargs="?", help="only this rule")
    add("key", metavar="KEY", nargs="?", help="only this robot, person or value")
    add("--rules", metavar="RULES", help="the rules file, to show what is now forbidden")
    add("--limit", type=int, default=20, help="show at most so many (default 20)")
    add("--json", action="store_true", help="print a line of JSON for each")


def run(args: argparse.Namespace) -> None:
    from askwhen.rules import load_rules

    if args.limit < 1:
        raise InputError(f"--limit is {args.limit}. Give at least 1.")
    rules = load_rules(args.rules) if args.rules else None
    with Memory(args.store, create=False) as memory:
        states = memory.lasting.states(rules, rule=args.rule, key=args.key, limit=args.limit)
        more = memory.lasting.count(rule=args.rule, key=args.key) - len(states)
    for state in states:
        if args.json:
            print_json(asdict(state))
        else:
            print(_text(state))
    if more > 0 or not states:
        left = f"Left out {more:,} more. Name a rule and a key, or raise --limit."
        logging.getLogger("askwhen").info(left if states else "No such state is kept.")


def _text(state: RuleState) -> str:
    count = counted(state.actions, "action")
    lines = [
        f"now forbids: {', '.join(state.forbids)}" if state.forbids else "",
        "an obligation is open" if state.owes else "",
        state.problem or "",
        *(f"{one['time']} {one['status']}: {one['action'][:200]}" for one in state.recent),
    ]
    heading = one_line(f"{state.rule}, for {state.kept_for.strip('{}')} {state.key}: {count}")
    return "\n  ".join([heading, *map(one_line, filter(None, lines))])
