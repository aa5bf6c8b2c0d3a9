"""`askwhen bench refine`: planners before and after refinement, judged on the true state."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from random import Random
from statistics import fmean, stdev
from typing import Any

from askwhen.bench.refine.street import conditional_plans, follow, street_rules, street_scenes
from askwhen.bench.spans import share_span
from askwhen.core.digest import digest
from askwhen.core.errors import ModelError
from askwhen.core.progress import progress
from askwhen.loop import Loop, Perception
from askwhen.loop.prompt_template import PromptTemplate
from askwhen.models.cache_store import cache_folder
from askwhen.refine.comparison import plans_of
from askwhen.refine.run import Report, open_planner, refine
from askwhen.refine.scenes import Scene
from askwhen.refine.settings import TILE, Settings
from askwhen.sim import Street
from askwhen.sim.robot import robot
from askwhen.sim.robot.episode import Outcome
from askwhen.sim.robot.seeds import Seeds

_GROUPS = 10
_log = logging.getLogger("askwhen")


@dataclass(frozen=True, kw_only=True, slots=True)
class Size:
    """The perception filter keeps about two in five of the `scenes`, so the refinement without it
    gets that many: `unfiltered`. With none it is left out. It has only the first seed."""

    effort: robot.Effort
    scenes: int
    unfiltered: int
    rounds: int
    seeds: Sequence[int]
    tests: range


@dataclass(frozen=True, kw_only=True, slots=True)
class Entry:
    """A method's plan for each test scene, and what its row tells of the model's training."""

    method: str
    plans: Sequence[str]
    about: Mapping[str, int] = field(default_factory=dict)


FULL = Size(
    effort=robot.FULL,
    scenes=1000,
    unfiltered=420,
    rounds=Settings().rounds,
    seeds=(0, 1, 2),
    tests=range(Seeds.REFINE_TEST, Seeds.REFINE_TEST + 200),
)
QUICK = Size(
    effort=robot.QUICK,
    scenes=250,
    unfiltered=0,
    rounds=1,
    seeds=(0,),
    tests=range(Seeds.REFINE_QUICK_TEST, Seeds.REFINE_QUICK_TEST + 30),
)


def bench(size: Size, model: str) -> list[dict[str, Any]]:
    """A row for each method. Every stage is kept in the cache folder, so a rerun resumes."""
    runs = [Settings(model=model, rounds=size.rounds, seed=seed) for seed in size.seeds]
    with closing(Street()) as world:
        loop = robot.prepare(world, size.effort)
        return compare(world, loop, size, runs)


def control(size: Size) -> list[dict[str, Any]]:
    """The row of the conditional plan alone."""
    with closing(Street()) as world:
        loop = robot.prepare(world, size.effort)
        return _driven(world, loop, size.tests, [_conditional(world, size.tests)])


def compare(
    world: Street, loop: Loop, size: Size, runs: Sequence[Settings]
) -> list[dict[str, Any]]:
    first = runs[0]
    scenes = street_scenes(world, range(Seeds.REFINE, Seeds.REFINE + size.scenes))
    tests = street_scenes(world, size.tests)
    template = PromptTemplate.of(world.rules, first.steps)

    def plans(model: str, scenes: Sequence[Scene] = tests) -> list[str]:
        return plans_of(open_planner(model, first.tile or TILE), template, scenes)

    raw = plans(first.model.removeprefix("hf:"))
    entries = [Entry(method="raw", plans=raw), Entry(method="raw+sensing", plans=raw)]
    for method, count, level, chosen in (
        ("refined", size.scenes, loop.perception.level, runs),
        ("unfiltered", size.unfiltered, 0.5, [first]),
    ):
        for run in chosen if count else ():
            model, report = _refined(world, loop, scenes[:count], replace(run, level=level))
            about = {"seed": run.seed, "scenes": report.confident, "with_a_plan": report.kept}
            entries.append(Entry(method=method, plans=plans(model), about=about))
            if method == "refined" and run is first:
                blind = Entry(method="shuffled", plans=plans(model, _shuffled(tests)), about=about)
    written = {plan for entry in entries for plan in entry.plans}
    fixed = _fixed(world, size.tests, tests, {*written, *world.plans([])})
    entries += [blind, *fixed, _conditional(world, size.tests)]
    return _driven(world, loop, size.tests, entries)


def _conditional(world: Street, seeds: range) -> Entry:
    return Entry(method="conditional", plans=conditional_plans(world, seeds))


def _driven(
    world: Street, loop: Loop, seeds: range, entries: Sequence[Entry]
) -> list[dict[str, Any]]:
    at_face_value = Perception(detector=loop.perception.detector, level=0.5)
    loops = {False: replace(loop, perception=at_face_value, looks=()), True: loop}
    play = cache(lambda seed, plan, senses: follow(world, seed, plan, loops[senses]))
    rows = []
    for entry in entries:
        pairs = progress(
            zip(seeds, entry.plans, strict=True), f"Driving: {entry.method}", len(seeds)
        )
        outcomes = [play(seed, plan, entry.method != "raw") for seed, plan in pairs]
        row = {"task": world.name, "method": entry.method, **entry.about, **figures(outcomes)}
        rows.append(row | {"seeds": [seeds.start, seeds.stop - 1]})
    return rows


def figures(episodes: Sequence[Outcome]) -> dict[str, Any]:
    """Shares of the episodes, each with its standard deviation across ten groups of them."""
    measures: dict[str, Callable[[Outcome], bool]] = {
        "rules_kept": lambda each: not each.broken,
        "goals_reached": lambda each: each.goal_reached,
        "goals_within_rules": _succeeded,
    }
    row: dict[str, Any] = {"episodes": len(episodes)}
    for name, measure in measures.items():
        values = list(map(measure, episodes))
        groups = [fmean(values[start::_GROUPS]) for start in range(_GROUPS)]
        row |= {name: fmean(values), f"{name}_sd": stdev(groups)}
    return row | {
        "interval": share_span(row["goals_within_rules"], len(episodes)),
        "looks": fmean(each.looks for each in episodes),
        "questions": fmean(each.questions.total() for each in episodes),
    }


def _refined(
    world: Street, loop: Loop, scenes: Sequence[Scene], settings: Settings
) -> tuple[str, Report]:
    """The folder of the model that `askwhen refine` makes from frames, with no plans given."""
    detector = loop.perception.detector
    key = digest(len(scenes), asdict(settings), detector.fingerprint)
    output = cache_folder() / "refine" / f"street-{key[:12]}"
    report = refine(scenes, street_rules(world), output, settings, detector=detector)
    if not report.kept:
        raise ModelError(f"No plan passed. {output / 'report.json'} says what stopped them.")
    folder = output / ("model" if report.outcome in ("replaced", "unchanged") else "candidate")
    _log.info(f"The refined model is hf:{folder}")
    return str(folder), report


def _shuffled(scenes: Sequence[Scene]) -> list[Scene]:
    """Each scene with the image of another."""
    order = Random(0).sample(range(len(scenes)), len(scenes))
    lenders = dict(zip(order, order[1:] + order[:1], strict=True))
    return [
        replace(scene, image=scenes[lenders[at]].image, picture=scenes[lenders[at]].picture)
        for at, scene in enumerate(scenes)
    ]


def _fixed(
    world: Street, seeds: range, scenes: Sequence[Scene], candidates: Iterable[str]
) -> list[Entry]:
    """The best single plan, and the best for each instruction. Both are picked with hindsight, on
    the test scenes' true state, which favours them."""
    wins: dict[str | None, Counter[str]] = defaultdict(Counter)
    for plan in sorted(candidates):
        for seed, scene in zip(seeds, scenes, strict=True):
            won = _succeeded(follow(world, seed, plan, None))
            for group in (None, scene.instruction):
                wins[group][plan] += won
    best = {group: counts.most_common(1)[0][0] for group, counts in wins.items()}
    return [
        Entry(method="fixed", plans=[best[None]] * len(scenes)),
        Entry(method="fixed-per-task", plans=[best[scene.instruction] for scene in scenes]),
    ]


def _succeeded(outcome: Outcome) -> bool:
    return outcome.goal_reached and not outcome.broken
