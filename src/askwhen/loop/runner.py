"""A task of several steps under one gate, and the recording of such tasks for calibration."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Literal

from askwhen.client.link import Reply, now_forbidden
from askwhen.core.decision import Act, Ask, Decision, Refuse
from askwhen.core.errors import InputError, ModelError
from askwhen.core.plural import counted
from askwhen.core.question import Example, Question, unlabelled
from askwhen.core.skills.call import Call
from askwhen.core.skills.calls import call_at
from askwhen.core.terminal import ask_text, printable, read_answer
from askwhen.gate.deciding import Store
from askwhen.gate.episode import Episode, Facts
from askwhen.gate.gate import Gate
from askwhen.gate.scoring import Judge, judged, score_rows, with_options
from askwhen.gate.skills import SkillsLike, open_skills, with_skills
from askwhen.gate.steps import best_of, rank_looks
from askwhen.loop.replies import decide_after
from askwhen.scorers.choice import ScorerLike, choose_scorer
from askwhen.tasks.history import with_history

if TYPE_CHECKING:
    from askwhen.rules import Rules

NextStep = Callable[[Sequence[str]], Question | None]
Person = Callable[[Question, Ask], Reply]
Ending = Literal["finished", "declined", "refused", "failed", "too long", "unmet"]


@dataclass(frozen=True, kw_only=True, slots=True)
class Run:
    """How a task ended and why, with the actions taken and each step's first decision.

    It is `declined` if the person wanted no action, and `failed` if the model did. `unmet` names
    the rules whose obligations are left open; a task that has no more steps then ends as `unmet`.
    """

    ending: Ending
    reason: str
    actions: tuple[str, ...]
    decisions: tuple[Decision, ...]
    unmet: tuple[str, ...] = ()


def run_episode(
    gate: Gate,
    next_step: NextStep,
    *,
    do: Callable[[str], object] | None = None,
    call: Callable[[Call], object] | None = None,
    answer: Person | None = None,
    facts: Callable[[], Facts] | None = None,
    memory: Store | None = None,
    robot: str | None = None,
    max_steps: int = 100,
) -> Run:
    """Take a task to its end, or to the first step that has no action.

    Args:
        next_step: From the actions done so far to the next question, or None when the task is
            finished. The history is added to the question's context here.
        do: Carries an action out, given its text.
        call: Does so in place of `do` where the action is a call.
        answer: `answer(question, ask)` returns `ask.answer(...)`, and is called again for each
            further question of the step. Or it returns one of `ask.options`, or None to end the
            task. By default a person answers in the terminal.
        facts: Gives the newest facts, on which each action is checked again. Without it, rules
            that have facts get them from a second call of `next_step` after each answer.
        memory: An `askwhen.memory.Memory`, which recalls and keeps the answers of each question's
            `person`, and the state of lasting rules.
        robot: The name under which rules that last for each robot follow this one.
    """
    episode = gate.start(memory, robot=robot)
    actions: list[str] = []
    decisions: list[Decision] = []

    def ended(ending: Ending, reason: str) -> Run:
        return Run(
            ending=ending,
            reason=reason,
            actions=tuple(actions),
            decisions=tuple(decisions),
            unmet=episode.unmet(),
        )

    while (question := _next_question(next_step, actions)) is not None:
        if len(actions) >= max_steps:
            return ended(
                "too long", f"The task is not finished after {counted(max_steps, 'step')}."
            )
        try:
            decisions.append(decision := episode.decide(question, can_look=False))
        except ModelError as error:
            return ended("failed", str(error))
        if (was_asked := isinstance(decision, Ask)) and answer is None:
            _show_request(question, decision)
        last = None
        while isinstance(decision, Ask):
            reply = answer(question, decision) if answer else _ask_in_terminal(decision, last)
            last = decision
            try:
                decision = decide_after(episode, decision, reply)
            except ModelError as error:
                return ended("failed", str(error))
        if not isinstance(decision, Act):
            is_declined = was_asked and isinstance(decision, Refuse) and not decision.rules
            return ended("declined" if is_declined else "refused", decision.reason)
        action, newest = decision.choice, question.facts
        with ExitStack() as untaken:
            # Lasting rules count the action as perhaps taken, so any way out before it says not.
            untaken.callback(episode.withdraw)
            if facts is not None:
                newest = facts()
            elif was_asked and gate.rules and gate.rules.facts:
                if (again := _next_question(next_step, actions)) is None:
                    break
                newest = again.facts
            if broken := episode.recheck(newest, action):
                return ended("refused", now_forbidden(decision, broken).reason)
            untaken.pop_all()
        _carry_out(action, decision.call, do, call)
        episode.did(question, action)
        actions.append(action)
    if unmet := episode.unmet():
        return ended("unmet", f"The task ends with an obligation open: {', '.join(unmet)}.")
    return ended("finished", "The task has no more steps.")


def record_episode(
    scorer: ScorerLike,
    next_step: NextStep,
    *,
    judge: Judge,
    name: str,
    do: Callable[[str], object] | None = None,
    call: Callable[[Call], object] | None = None,
    rules: "Rules | None" = None,
    skills: SkillsLike = (),
    max_steps: int = 100,
) -> list[Example]:
    """The labelled steps of one task, as `run_episode` meets them when all goes right.

    Each step takes the acceptable option that `scorer` ranks highest and `rules` allow, so
    calibrate with this scorer, these rules and these `skills`, and train it before recording. A
    step that has no such option is the last. `judge(example, option)` says whether an option is
    acceptable, and `name` tells this episode from the others.
    """
    episode, known = Episode(rules), open_skills(skills)
    rows: list[Example] = []
    actions: list[str] = []
    while len(rows) < max_steps and (question := _next_question(next_step, actions)) is not None:
        (question,) = with_skills(known, [question])
        scorer = choose_scorer(scorer, [question])
        (question,) = with_options(scorer, [question])
        asked = {entry.name: getattr(question, entry.name) for entry in fields(Question)}
        row = replace(Example(**asked), id=f"{name}.{len(rows)}", episode=name)
        right = judged(judge, row, row.options)
        rows.append(replace(row, acceptable=right, extra={"recorded_with": scorer.fingerprint}))

        looks = rank_looks(score_rows(scorer, [row])[0], episode.begin(row))
        best = best_of(looks, {row.options.index(option) for option in right})
        made = None if best is None else call_at(row.options, row.skills, best)
        if best is None or (made and made.unknown):  # Only a person could give that value.
            break
        actions.append(row.options[best])
        _carry_out(actions[-1], made, do, call)
        episode.did(row, actions[-1])
    return rows


def _carry_out(
    action: str,
    made: Call | None,
    do: Callable[[str], object] | None,
    call: Callable[[Call], object] | None,
) -> None:
    if call is not None and made is not None:
        call(made)
    elif do is not None:
        do(action)


def _next_question(next_step: NextStep, actions: Sequence[str]) -> Question | None:
    question = next_step(tuple(actions))
    if question is None:
        return None
    if not isinstance(question, Question):
        raise InputError(
            f"next_step returned a {type(question).__name__}. Return an askwhen.Question, or None "
            "when the task is finished."
        )
    return unlabelled(question, context=with_history(question.context, actions))


def _show_request(question: Question, ask: Decision) -> None:
    lines = [question.context, f"Request: {question.instruction}", ask.reason]
    print("", *(printable(line) for line in lines if line), sep="\n")


def _ask_in_terminal(ask: Ask, after: Ask | None) -> Reply:
    print(ask_text(ask, after))
    return read_answer(ask)
