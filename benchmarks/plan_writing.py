"""A model's share of valid driving plans: as free text, under the schema, and with repair.

A plan is valid if it is proved to keep the rules, and makes the move that was asked if it ends.
The server must take OpenAI's `response_format`, as llama.cpp's and vLLM's do.
"""

import argparse
import random
import tomllib
from collections import Counter
from functools import partial
from pathlib import Path

from plan_scores import scene
from rows import show

from askwhen.conformal.interval import interval
from askwhen.core.language import Prompt
from askwhen.loop.plans import repair_prompt, repaired
from askwhen.models.language import open_model
from askwhen.rules import check, load_rules

HERE = Path(__file__).parent
RULES = load_rules(HERE.parent / "examples/rules/driving.toml")


def scenes(count):
    rng, found = random.Random(0), {}
    while len(found) < count:
        text, given = scene(rng)
        found[text] = given
    return found.items()


def write(model, prompt, rejected):
    return model.generate([repair_prompt(prompt, rejected)], max_tokens=80)[0][0].strip()


def outcome(verdict):
    if verdict.status != "satisfied":
        return verdict.status
    return "valid" if verdict.goal.startswith("reached") else "misses the goal"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True, help="openai:MODEL")
    parser.add_argument("--base-url")
    parser.add_argument("-n", type=int, default=32, choices=range(1, 49), metavar="1..48")
    parser.add_argument("--repairs", type=int, default=2)
    args = parser.parse_args()
    wording = tomllib.loads((HERE / "plan_prompt.toml").read_text(encoding="utf-8"))
    requests, replies = zip(*wording["shots"], strict=True)
    schema = {"name": "plan", "strict": True, "schema": RULES.schema()}
    structured = {"response_format": {"type": "json_schema", "json_schema": schema}}
    forms = {
        "free text": ({}, wording["system"], replies),
        "schema": (
            structured,
            wording["system"].replace("numbered", "JSON"),
            wording["structured"],
        ),
    }
    for form, (request, system, examples) in forms.items():
        model = open_model(args.model, args.base_url, request={"cache_prompt": True, **request})
        shots = tuple(zip(requests, examples, strict=True))
        counts = {0: Counter(), args.repairs: Counter()}
        for text, given in scenes(args.n):
            goal = f"F {RULES.action(text.split(': ')[1].partition('.')[0])}"
            judge = partial(check, RULES, given=given, goal=goal)
            writer = partial(write, model, Prompt(text=text, system=system, shots=shots))
            for repairs, count in counts.items():
                count[outcome(judge(repaired(writer, judge, repairs)))] += 1
        for repairs, count in counts.items():
            low, high = interval(count["valid"], args.n)
            show(
                "valid",
                (0, 0),
                form=form,
                repairs=repairs,
                scenes=args.n,
                valid=count["valid"],
                valid_share=f"{count['valid'] / args.n:.2f} ({low:.2f} to {high:.2f})",
                break_a_rule=count["violated"],
                miss_the_goal=count["misses the goal"],
                unreadable=count["unknown"],
            )


if __name__ == "__main__":
    main()
