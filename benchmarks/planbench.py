"""Language models' blocks-world plans: agreement with VAL, and speed beside unified-planning.

The folder holds `domain.pddl`, the same domain as `blocks.toml`, and `replies.jsonl`, whose rows
have a `problem`, a model's `reply`, the `plan` that PlanBench took from it, and VAL's `valid`.
Speed is measured, as CPU time, if `pip install unified-planning` has been run. Each reply whose
verdict is not VAL's is named on stderr.
"""

import argparse
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

from rows import show

from askwhen.rules import check, load_rules, parse_pddl

BLOCKS = dict(zip("abcde", ("red", "blue", "orange", "yellow", "white"), strict=True))
PEER = """
import sys
from unified_planning.engines.plan_validator import SequentialPlanValidator
from unified_planning.io import PDDLReader
problem = PDDLReader().parse_problem(sys.argv[1], sys.argv[3])
print(SequentialPlanValidator().validate(problem, PDDLReader().parse_plan(problem, sys.argv[2])))
"""


def is_valid(verdict):
    return (verdict.status, verdict.goal) == ("satisfied", "reached")


def facts(pddl):
    atoms = re.findall(r"\((handempty|ontable|on|clear|holding)((?: \w)*)\)", pddl)
    return [f"{n}({','.join(f'{BLOCKS[o]}_block' for o in each.split())})" for n, each in atoms]


def read_reply(rules, row):
    start, goal = map(facts, row["problem"].split(":goal"))
    settings = {"given": ",".join(start), "goal": " & ".join(goal), "closed": True}
    return check(rules, row["reply"], extract=True, **settings)


def as_pddl(reading):
    letters = {colour: letter for letter, colour in BLOCKS.items()}
    steps = re.findall(r"(?m)^[\d. ]*(pick up|put down|stack|unstack)(.*)", reading)
    return [
        " ".join([verb.replace(" ", "-"), *map(letters.get, re.findall(r"(\w+) block", rest))])
        for verb, rest in steps
    ]


def agreement(domain, rules, rows):
    for valid in (True, False):
        chosen = [row for row in rows if row["valid"] == valid]
        plans = whole = sound = 0
        for row in chosen:
            task, verdict = parse_pddl(domain, row["problem"]), read_reply(rules, row)
            plans += is_valid(task.check(row["plan"]))
            whole += is_valid(verdict)
            sound += is_valid(verdict) and is_valid(task.check(as_pddl(verdict.reading)))
            if is_valid(verdict) != valid:
                print(f"{row['id']}: VAL says {valid}. {verdict.reason:.80}", file=sys.stderr)
        show(
            "agreement",
            val_says="valid" if valid else "invalid",
            replies=len(chosen),
            pddl_plans_that_pass=plans,
            whole_replies_that_pass=whole,
            of_those_read_as_a_valid_plan=sound,
        )


def timed(sides, rows):
    """Milliseconds a plan to read the problem, and to read and check the plan, side by side."""
    times = {name: [0.0, 0.0] for name in sides}
    for row in rows:
        for name, (read, validate) in sides.items():
            start = time.process_time()
            problem = read(row["problem"])
            middle = time.process_time()
            assert validate(problem, row["plan"]) == row["valid"], (name, row["id"])
            times[name][0] += middle - start
            times[name][1] += time.process_time() - middle
    return {name: [1000 * each / len(rows) for each in pair] for name, pair in times.items()}


def whole_processes(domain, row):
    """Milliseconds for one plan, the least of three runs."""
    # An installed package has its bytecode, and the first run leaves it for the others.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as folder:
        plan, problem = Path(folder, "plan"), Path(folder, "problem.pddl")
        plan.write_text(row["plan"])
        problem.write_text(row["problem"])
        ours = "from askwhen.cli.main import main; main()"
        commands = {
            "askwhen": [ours, "check", domain, plan, "--problem", problem],
            "unified-planning": [PEER, domain, plan, problem],
        }
        for name, command in commands.items():
            seconds = []
            for _ in range(3):
                before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
                subprocess.check_output([sys.executable, "-c", *command])
                seconds.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
            yield name, 1000 * min(seconds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    rows = list(map(json.loads, (folder / "replies.jsonl").read_text().splitlines()))
    domain = (folder / "domain.pddl").read_text()
    agreement(domain, load_rules(folder / "blocks.toml"), rows)
    if find_spec("unified_planning"):
        from unified_planning.engines.plan_validator import SequentialPlanValidator
        from unified_planning.io import PDDLReader

        reader, validator = PDDLReader(), SequentialPlanValidator()

        def validate(problem, plan):
            return bool(validator.validate(problem, reader.parse_plan_string(problem, plan)))

        ours = lambda text: parse_pddl(domain, text), lambda task, plan: is_valid(task.check(plan))
        peer = lambda text: reader.parse_problem_string(domain, text), validate
        valid = [row for row in rows if row["valid"]]
        times = timed({"askwhen": ours, "unified-planning": peer}, valid)
        for name, whole in whole_processes(folder / "domain.pddl", valid[0]):
            reading, checking = times[name]
            show(
                "speed",
                tool=name,
                read_a_problem_ms=reading,
                read_and_check_a_plan_ms=checking,
                whole_process_ms=whole,
            )


if __name__ == "__main__":
    main()
