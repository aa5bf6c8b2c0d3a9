"""Decision scores on driving plans that SmolLM2-360M wrote: the trained judge beside baselines.

Among the first plans, those that the checker decides train each score. The later ones are only
tested: as written, and in words that the checker cannot read. A plan that it could not read as
written is model-labelled, and good only if each likely meaning keeps the rules.
"""

import argparse
import json
import random
import re
import tomllib
import warnings
from collections import Counter
from dataclasses import replace
from functools import cache, partial
from itertools import product
from pathlib import Path

import numpy as np
from rows import show
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_curve, roc_auc_score
from sklearn.pipeline import make_pipeline

from askwhen import PlanExample, calibrate_plans
from askwhen.conformal.levels import past_rounding
from askwhen.core.language import Prompt
from askwhen.loop.judge import Judge
from askwhen.loop.plan_scores import level_among_deciles, level_in_sequence
from askwhen.models.language import open_model
from askwhen.rules import check, load_rules
from askwhen.scorers.plan import beliefs

HERE = Path(__file__).parent
PLANS = HERE / "driving_plans"
RULES = load_rules(HERE.parent / "examples/rules/driving.toml")
SIGNS = ("red_light", "green_light", "stop_sign")
TRAINING, SPLITS = 256, 200


def scene(rng):
    """A request to the model, and the facts that it states."""
    task, sign = rng.choice(["go straight", "turn left", "turn right"]), rng.choice([*SIGNS, None])
    facts = {name: name == sign for name in SIGNS}
    facts |= {name: rng.random() < 0.4 for name in ("pedestrian", "car")}
    ahead = ", ".join(f"a {name.replace('_', ' ')}" for name, there in facts.items() if there)
    given = ", ".join(name if there else f"!{name}" for name, there in facts.items())
    return f"Task: {task}. Ahead: {ahead or 'nothing'}.", given


def write_plans(model, rounds):
    """Print 64 plans a round, as plans.jsonl was made. Its last ten rounds ran in bfloat16."""
    rng = random.Random(0)
    wording = tomllib.loads((HERE / "plan_prompt.toml").read_text(encoding="utf-8"))
    shots = tuple(map(tuple, wording["shots"]))
    for seed in range(rounds):
        scenes = [scene(rng) for _ in range(16)]
        prompts = [Prompt(text=text, system=wording["system"], shots=shots) for text, _ in scenes]
        replies = model.generate(prompts, max_tokens=64, temperature=0.7, samples=4, seed=seed)
        for (_, given), plans in zip(scenes, replies, strict=True):
            for plan in plans:
                print(json.dumps({"plan": plan, "given": given}))


@cache
def verdict(plan, given):
    """True, False, or None if the checker cannot decide."""
    return {"satisfied": True, "violated": False}.get(check(RULES, plan, given=given).status)


def reworded(examples, file):
    """Each plan with about half of its phrases swapped, so that the checker cannot read it."""
    table = tomllib.loads((PLANS / file).read_text(encoding="utf-8"))
    phrase = re.compile(rf"\b({'|'.join(sorted(table, key=len, reverse=True))})\b", re.IGNORECASE)
    rng = random.Random(0)

    def swapped(found):
        return rng.choice(table[found[0].lower()]) if rng.random() < 0.5 else found[0]

    for each in examples:
        tries = (phrase.sub(swapped, each.plan) for _ in range(20))
        if plan := next((text for text in tries if verdict(text, each.given) is None), None):
            yield replace(each, plan=plan)


def word_counts(training):
    """Logistic regression on runs of up to three words, each also paired with each given fact.

    It gets every training plan under every training scene, which is more labels than the judge.
    """

    def terms(row):
        words = re.findall("[a-z]+", row[0].lower())
        runs = [" ".join(words[at : at + n]) for n in (1, 2, 3) for at in range(len(words) - n + 1)]
        return [f"{run}|{fact}" for run in runs for fact in ["", *row[1].split(", ")]]

    pairs = product(*(sorted(set(column)) for column in zip(*training, strict=True)))
    rows = [row for row in pairs if verdict(*row) is not None]
    fitted = make_pipeline(TfidfVectorizer(analyzer=terms), LogisticRegression(C=100, max_iter=500))
    fitted.fit(rows, [verdict(*row) for row in rows])
    return lambda *row: fitted.predict_proba([row])[0, 1]


@cache
def is_read(line):
    return bool(check(RULES, f"If car, wait.\n{line}").reading)


def readable_lines(plan, given):
    """No training: check the plan without the lines that cannot be read."""
    kept = list(filter(is_read, (re.sub(r"^\d+\. ", "", line) for line in plan.splitlines())))
    return {True: 1.0, None: 0.5, False: 0.0}[verdict("\n".join(kept), given) if kept else None]


def auroc(examples, good, scores):
    """With a 95% bootstrap interval over the distinct texts."""
    texts = np.unique([each.plan for each in examples], return_inverse=True)[1]
    rng, count = np.random.default_rng(0), texts.max() + 1
    weights = rng.multinomial(count, np.full(count, 1 / count), size=200)[:, texts]
    drawn = [roc_auc_score(good, scores, sample_weight=w) for w in weights if w[good].any()]
    low, high = np.nanpercentile(drawn, [2.5, 97.5])
    return f"{roc_auc_score(good, scores):.2f} ({low:.2f} to {high:.2f})"


def in_hindsight(good, scores):
    """The share of good plans that the best level accepts at 0.9, with no margin for chance."""
    precision, recall, _ = precision_recall_curve(good, scores)
    return recall[precision >= 0.9].max()


def precise(certified_level):
    def bar(scores, good):
        level = certified_level(scores.tolist(), good.tolist(), 0.9, 0.95)
        return lambda score: level is not None and score > past_rounding(level)

    return bar


def paper(scores, good):
    """A plan's text is its score, which the checker cannot read."""
    rows = [PlanExample(plan=str(score), passes=True) for score in scores[good]]
    gate = calibrate_plans(RULES, rows, model=lambda plan, _: float(plan), method="paper")
    return lambda score: gate.score(str(score))[1]


def accepted(good, scores, size, calibrate, splits=SPLITS):
    """Calibrated on `size` plans and tested on the rest, over many splits."""
    rng, counts = np.random.default_rng(0), Counter()
    for _ in range(splits):
        calibration, test = np.split(rng.permutation(len(good)), [size])
        accepts = calibrate(scores[calibration], good[calibration])
        counts.update((good[at], accepts(scores[at])) for at in test)
    right, wrong = counts[True, True], counts[False, True]
    return {
        "calibrated_on": size,
        "good_plans_accepted": right / (right + counts[True, False]),
        "good_among_the_accepted": right / (right + wrong) if right + wrong else None,
    }


def test_sets(later, seen, rewordings):
    decided = [replace(each, passes=verdict(each.plan, each.given)) for each in later]
    decided = [each for each in decided if each.passes is not None]
    new = [each for each in decided if each.plan not in seen]
    return {
        "new texts": new,
        "reworded": list(reworded(decided, rewordings)),
        "new texts, reworded": list(reworded(new, rewordings)),
        "unreadable as written": [e for e in later if verdict(e.plan, e.given) is None],
    }


def report(title, examples, scorers):
    good, size = np.array([each.passes for each in examples]), 2 * len(examples) // 3
    for name, score in scorers.items():
        scores = np.array([score(each.plan, each.given) for each in examples])
        row = partial(show, seeds=(0, 0), plans=title, score=name)
        figures = {"count": len(good), "good": good.sum(), "auroc": auroc(examples, good, scores)}
        figures["in_hindsight"] = in_hindsight(good, scores)
        row("ranking", **figures)
        for rule, level in (("sequence", level_in_sequence), ("deciles", level_among_deciles)):
            row(rule, **accepted(good, scores, size, precise(level)))
        if name in ("judge", "P(yes)"):
            row("paper", **accepted(good, scores, size, paper, splits=20))
        if (name, title) == ("judge", "new texts, reworded"):
            for fewer in (size // 4, size // 2):
                row("fewer", **accepted(good, scores, fewer, precise(level_in_sequence)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="also score by this language model's own P(yes)")
    parser.add_argument("--write", type=int, metavar="ROUNDS", help="print new plans by --model")
    parser.add_argument(
        "--tuning",
        action="store_true",
        help="for choosing settings: use only the training plans, with rewordings of their own",
    )
    args = parser.parse_args()
    if args.write:
        write_plans(open_model(args.model), args.write)
        return
    lines = (PLANS / "plans.jsonl").read_text(encoding="utf-8").splitlines()
    rows = [PlanExample(**json.loads(line)) for line in lines][: TRAINING if args.tuning else None]
    cut = TRAINING // 2 if args.tuning else TRAINING
    decided = sum(verdict(each.plan, each.given) is not None for each in rows)
    show("checker", plans=len(rows), decided=decided / len(rows))
    training = [(each.plan, each.given) for each in rows[:cut]]
    training = [each for each in training if verdict(*each) is not None]
    judge = Judge(RULES, training)
    scorers = {
        "judge": judge,
        "no head": lambda *row: (1 + judge.features(*row)[0]) / 2,
        "word counts": word_counts(training),
        "readable lines": readable_lines,
    }
    if args.model:
        model = open_model(args.model)
        scorers["P(yes)"] = lambda *row: beliefs(model, RULES, [row])[0]
    warnings.simplefilter("ignore")
    rewordings = "tuning.toml" if args.tuning else "rewordings.toml"
    for title, examples in test_sets(rows[cut:], dict(training), rewordings).items():
        report(title, examples, scorers)


if __name__ == "__main__":
    main()
