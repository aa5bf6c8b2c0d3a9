"""The checker beside Spot, its growth with the number of rules, and the monitor's cost.

Spot is found through ASKWHEN_SPOT, the bin folder of `micromamba create -c conda-forge spot`.
Every figure is CPU time, and the least of several runs.
"""

import json
import os
import random
import resource
import subprocess
import sys
import time
from pathlib import Path

from rows import show

RUNS = 9
ACTIONS = ["wait", *(f"move{i}" for i in range(1, 8))]
FORMS = (
    "G({f} -> !{a})",
    "G({f} & !{g} -> wait | {a} | {b})",
    "G({a} -> F {b})",
    "!{a} W ({b} | {f})",
    "G({a} & {f} -> X !{b})",
    "G({a} -> F[<=3] ({b} | wait))",
)
# Five steps that each wait for a fact to clear, each followed by a move.
PLAN = [(f"fact{i}", f"move{i}") for i in range(1, 6)]


def problem(count):
    rng, facts = random.Random(0), [f"fact{i}" for i in range(max(10, count // 4))]
    formulas = []
    for i in range(count):
        (f, g), (a, b) = rng.sample(facts, 2), rng.sample(ACTIONS[1:], 2)
        formulas.append(FORMS[i % len(FORMS)].format(f=f, g=g, a=a, b=b))
    lines = ["[facts]", *(f"{name} = []" for name in facts)]
    lines += ["[actions]", *(f"{name} = []" for name in ACTIONS)]
    lines += ["[rules]", *(f'r{i} = "{formula}"' for i, formula in enumerate(formulas))]
    steps = [step for fact, move in PLAN for step in (f"Wait until there is no {fact}.", move)]
    english = "\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1))
    return {"facts": facts, "formulas": formulas, "toml": "\n".join(lines), "plan": english}


def ours(task):
    """The positions of the broken rules, from the TOML and the English."""
    from askwhen.rules import check, parse_rules

    start = time.process_time()
    verdict = check(parse_rules(task["toml"]), task["plan"])
    return [int(breach.rule[1:]) for breach in verdict.broken], time.process_time() - start


def spots(task, *settings):
    """The same from Spot's LTLf route: translate each negated rule, and intersect with the plan.

    Spot is handed the plan as a ready automaton, and judges only the runs that end.
    """
    import spot

    start = time.process_time()
    plan, broken = spot.make_twa_graph(), []
    plan.set_buchi()
    plan.new_states(len(PLAN) + 1)
    for name in ["alive", *ACTIONS, *(fact for fact, _ in PLAN)]:
        plan.register_ap(name)

    def label(text):
        return spot.formula_to_bdd(spot.formula(text), plan.get_dict(), plan)

    def only(action):
        return " & ".join(name if name == action else f"!{name}" for name in ACTIONS)

    for state, (fact, move) in enumerate(PLAN):
        plan.new_edge(state, state, label(f"alive & {fact} & {only('wait')}"))
        plan.new_edge(state, state + 1, label(f"alive & !{fact} & {only(move)}"))
    plan.new_edge(len(PLAN), len(PLAN), label("!alive"), [0])
    for position, formula in enumerate(task["formulas"]):
        negated = spot.from_ltlf(f"!({formula.replace('F[<=3]', 'F[0:3!]')})")
        if plan.intersects(spot.translate(negated, *settings)):
            broken.append(position)
    return broken, time.process_time() - start


# "Spot tuned" turns off the simplification of automata, which is most of Spot's time.
SIDES = {"askwhen": ours, "Spot": spots, "Spot tuned": lambda task: spots(task, "any", "low")}


def cold(python, side, count):
    """In a new process: the broken rules, the time after imports, and that of the whole process."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = [python, "-W", "ignore", __file__, side, str(count)]
    broken, seconds = json.loads(subprocess.check_output(command))
    return tuple(broken), seconds, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def command(count):
    """The broken rules and the time of `askwhen check` itself, as its console script runs it."""
    import tempfile  # Here, so that the other sides' processes do not pay for it.

    task = problem(count)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "rules.toml").write_text(task["toml"])
        script = "from askwhen.cli.main import main; main()"
        arguments = ["check", f"{folder}/rules.toml", task["plan"], "--json"]
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        reply = subprocess.check_output([sys.executable, "-W", "ignore", "-c", script, *arguments])
        seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return tuple(int(each["name"][1:]) for each in json.loads(reply)["broken"]), 0.0, seconds


def monitor_cost(count, steps=2000):
    """Microseconds a rule a step for `blocks` and `after` together, from a new monitor."""
    from askwhen.rules import parse_rules

    task, rng = problem(count), random.Random(1)
    ticks = [
        ({name: rng.random() < 0.2 for name in task["facts"]}, rng.choice(ACTIONS))
        for _ in range(steps)
    ]
    monitor = parse_rules(task["toml"]).monitor()
    start = time.process_time()
    for facts, action in ticks:
        monitor.blocks(facts, action)
        monitor = monitor.after(facts, action)
    return 1e6 * (time.process_time() - start) / steps / count


def main():
    # An installed package has its bytecode, and the first run leaves it for the others.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    spot_bin = os.environ.get("ASKWHEN_SPOT")
    pythons = {name: Path(spot_bin, "python") for name in SIDES} if spot_bin else {}
    pythons["askwhen"] = sys.executable
    for count in (40, 200, 400):
        # The tools take turns, so that a busy spell slows all of them alike.
        rounds = [
            {name: cold(at, name, count) for name, at in pythons.items()}
            | {"command": command(count)}
            for _ in range(RUNS)
        ]
        assert len({run[0] for each in rounds for run in each.values()}) == 1, "the tools disagree"
        inner, whole = (
            {name: 1000 * min(each[name][at] for each in rounds) for name in rounds[0]}
            for at in (1, 2)
        )
        del inner["command"]
        whole["askwhen"] = whole.pop("command")
        for timed, times in (("after imports", inner), ("whole process", whole)):
            figures = {f"{name.lower().replace(' ', '_')}_ms": ms for name, ms in times.items()}
            show("check", (0, 0), rules=count, timed=timed, **figures)
    for count in (40, 400):
        least = min(monitor_cost(count) for _ in range(3))
        show("monitor", (0, 1), rules=count, microseconds_a_rule_a_step=least)


if __name__ == "__main__":
    if len(sys.argv) == 3:
        print(json.dumps(SIDES[sys.argv[1]](problem(int(sys.argv[2])))))
    else:
        main()
