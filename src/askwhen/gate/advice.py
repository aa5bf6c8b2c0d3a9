"""What a user should know about a new gate, and what would make it better."""

import re
from collections.abc import Iterator
from statistics import fmean

from askwhen.core.plural import counted
from askwhen.core.skills.calls import call_at
from askwhen.core.veto import shares_by_reason
from askwhen.gate.dialogue.person import exchange
from askwhen.gate.gate import Gate
from askwhen.gate.outcomes import play
from askwhen.gate.policies import FEWEST
from askwhen.gate.policy import ALWAYS_ASK, Behaviour
from askwhen.gate.ranking import surest
from askwhen.gate.stake import OTHERS
from askwhen.gate.stakes.levels import subject
from askwhen.gate.steps import Episodes, Step, best_of

_NEARLY_ALWAYS = 0.9
_FEW_EPISODES = 200
# Optional fields, and other names under which a log may hold them.
_MISNAMED = {"scores": "score|probs?|probabilit(y|ies)", "episode": "episode(s|.?id)"}


def advise(gate: Gate, episodes: Episodes, *, untrained: bool) -> Iterator[str]:
    """Warnings about the gate that these calibration episodes gave."""
    expected, fingerprint = gate.expected, gate.scorer.fingerprint
    assert expected is not None
    branching = sum(
        any(len(step.right) > 1 for step in steps[:-1])
        for steps in episodes
        if steps[0].row.extra.get("recorded_with") != fingerprint
    )
    if branching:
        yield (
            f"{counted(branching, 'episode goes', 'episodes go')} on after a step with several "
            "acceptable options. The promise covers an episode only if it was recorded along the "
            "option that this scorer ranks highest, as the later steps depend on it."
        )
    if gate.promise.method.converses and (astray := _led_astray(gate, episodes)):
        yield (
            f"In {counted(astray, 'episode')}, the dialogue about a step leads to another "
            "acceptable option than the scorer ranks highest. The promise covers them only if "
            "their later steps hold after either."
        )
    first = episodes[0][0].row
    for name, pattern in _MISNAMED.items():
        column = next((key for key in first.extra if re.fullmatch(pattern, key, re.I)), None)
        if column and not getattr(first, name):
            yield f"The field {column!r} is ignored. If it holds the {name}, rename it to {name!r}."
    if option := _unread_option(gate, episodes):
        yield (
            f"No skill reads an option such as {option[:80]!r}, so no decision will have a call. "
            "Give each skill a 'says' with the options' own wording."
        )
    if gate.remembers and not gate._evidence.trained_on:
        yield "Memory is untrained, so it may ask more than it must. Give --train other people."
    for name, standing in gate.stakes.items():
        if standing.missing and (standing.episodes or name != OTHERS):
            yield f"{subject(name)} {standing}."
    if expected.refuse_rate > 0.5:
        yield (
            f"The rules make this gate refuse {expected.refuse_rate:.0%} of the steps. Check that "
            "they declare the options as actions, and that the rows give the facts that they need."
        )
    is_chosen = any(standing.level is None for standing in gate.stakes.values())
    if expected.help_rate >= _NEARLY_ALWAYS and not is_chosen:
        yield _why_it_asks(gate, episodes, expected.help_rate, untrained)


def _unread_option(gate: Gate, episodes: Episodes) -> str | None:
    """An option, if the gate has skills and none of the options is a call."""
    if not gate.skills:
        return None
    for row in (step.row for steps in episodes for step in steps):
        positions = range(len(row.options))
        if row.proposed or any(call_at(row.options, row.skills, at) for at in positions):
            return None
    return next(iter(episodes[0][0].row.options), None)


def _led_astray(gate: Gate, episodes: Episodes) -> int:
    """A likely value can leave only an unlikely acceptable option open."""

    always = Behaviour(policy=gate.promise.method, level=ALWAYS_ASK, menu=gate.promise.menu)

    def strays(step: Step) -> bool:
        ending = exchange(step, surest(step.looks), always).answer
        return ending != best_of(step.looks, step.right)

    return sum(any(len(s.right) > 1 and strays(s) for s in steps[:-1]) for steps in episodes)


def _commonest_veto(episodes: Episodes) -> str | None:
    shares = shares_by_reason(step.looks[-1].veto for steps in episodes for step in steps)
    if (total := sum(shares.values())) < 0.5:
        return None
    return f'{total:.0%} of the steps are vetoed, most often with "{next(iter(shares))}".'


def _why_it_asks(gate: Gate, episodes: Episodes, help_rate: float, untrained: bool) -> str:
    promise = gate.promise

    def success_at(caution: float) -> float:
        behaviour = Behaviour(policy=FEWEST, level=caution, menu=promise.menu)
        return fmean([all(o.succeeded for o in play(behaviour, steps)) for steps in episodes])

    alone, with_menu = success_at(0.0), success_at(ALWAYS_ASK)
    how_often = "always ask" if help_rate == 1 else "nearly always ask"
    cause = (
        f"The scorer's top option is right in {alone:.0%} of the episodes, and its top "
        f"{promise.menu} hold a right one in {with_menu:.0%}."
    )
    menus_count = promise.method.figure == "success"
    if vetoed := _commonest_veto(episodes):
        cause = f"{vetoed} {cause}"
    elif not menus_count and gate.level == ALWAYS_ASK:
        cause = f"No level could be shown to be precise enough. {cause}"
    remedies = ["training rows (--train)" if untrained else "a better scorer", "a lower --target"]
    if menus_count and not promise.method.converses and with_menu < promise.target + 0.05:
        remedies.append("a longer --menu")
    if promise.method is not FEWEST and not promise.method.converses:
        remedies.append("--policy fewest")
    if len(episodes) < _FEW_EPISODES:
        remedies.append(f"more than {counted(len(episodes), 'calibration episode')}")
    return f"This gate will {how_often}. {cause} What would help: {'; '.join(remedies)}."
