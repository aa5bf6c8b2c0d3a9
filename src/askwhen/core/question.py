"""What the gate is asked, with and without the answer."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields, replace
from difflib import get_close_matches
from functools import cache, lru_cache
from typing import Any

from askwhen.core import cells, checks, limits
from askwhen.core.answer import Answer, is_answer, read_answers
from askwhen.core.chat import columns as chat
from askwhen.core.chat.messages import Message
from askwhen.core.column import column, columns, defaults
from askwhen.core.errors import InputError
from askwhen.core.plural import counted, verb
from askwhen.core.remembered import PERSON, REMEMBERED, Remembered
from askwhen.core.scores import has_labels, in_order
from askwhen.core.skills.call import Call, parse
from askwhen.core.skills.calls import Calls
from askwhen.core.skills.definitions import is_definition, read_skills
from askwhen.core.skills.skill import Skill
from askwhen.core.skills.values import are_values, checked_values

NONE_OF_THESE = "none of these"
# Spaces, punctuation, accents and invisible characters, two of which Unicode counts as letters.
_GAP = r"[\W_\u115f\u1160]*+"
_WORDINGS = "noneofthese", "noneoftheabove", "anoptionnotlistedhere"
_SPELLINGS = "|".join(map(_GAP.join, _WORDINGS))
_NONE = re.compile(rf"{_GAP}(?:(?:\d++|[a-z])[.):]{_GAP})?(?:{_SPELLINGS}){_GAP}", re.IGNORECASE)


@lru_cache(maxsize=4096)
def is_none_of_these(option: str) -> bool:
    """Whether a listed option is the answer that is never executed, however it is typed."""
    return _NONE.fullmatch(unicodedata.normalize("NFKD", option)) is not None


def real_options(options: Iterable[str]) -> list[str]:
    """`options` without "none of these"."""
    return [option for option in options if not is_none_of_these(option)]


@dataclass(frozen=True, kw_only=True, slots=True)
class View:
    """One look at a scene.

    `image` is a path, the bytes of an image file, or an RGB array of shape (height, width, 3).
    `boxes` are (left, top, right, bottom) in pixels, `time` is in seconds, and `scores` are your
    own detector's probabilities for the question's options: in order, or by their text.
    """

    image: Any = None
    camera: str | None = None
    time: float | None = None
    boxes: Sequence[tuple[float, float, float, float]] = ()
    scores: Sequence[float] | None = None


def _checked_views(views: Iterable[View], question: "Question") -> tuple[View, ...]:
    views = tuple(views)
    if len(views) > limits.VIEWS:
        raise InputError(f"there are {len(views)} views; the limit is {limits.VIEWS}.")
    return tuple(_checked_view(view, question) for view in views)


def _checked_view(view: View, question: "Question") -> View:
    if not isinstance(view, View):
        raise InputError("a view is no askwhen.View. Give View(image=...).")
    if view.scores is None:
        return view
    scores = _checked_scores(view.scores, question)
    is_sequence = not has_labels(view.scores) and not isinstance(view.scores, Iterator)
    return view if is_sequence else replace(view, scores=scores)


def _checked_scores(scores: Iterable[float], question: "Question") -> tuple[float, ...]:
    """Without options, the count is checked once a gate's fixed list has been filled in."""
    values = in_order(scores, question.options)
    count = len(question.options) or len(values)
    return checked_scores(values, count, absolute=question.absolute or bool(question.proposed))


def _checked_options(options: Sequence[str], question: "Question") -> Sequence[str]:
    return options if isinstance(options, Calls) or question.proposed else checks.options(options)


def _checked_acceptable(answers: Iterable[str], question: "Question") -> tuple[str, ...]:
    if question.proposed:
        return chat.verdict_on(question.proposed, question.skills, answers)
    acceptable = tuple(dict.fromkeys(checks.texts("acceptable", answers)))
    options = question.options if isinstance(question.options, Calls) else set(question.options)
    for answer in acceptable:
        if options and answer not in options and not is_none_of_these(answer):
            # Only a gate's skills can tell whether a call and a sentence are the same.
            if any(bool(parse(option)) != bool(parse(answer)) for option in options):
                continue
            close = get_close_matches(answer[:200], question.options[:200], n=1)
            hint = f"Did you mean {close[0]!r}? Otherwise add" if close else "Add"
            raise InputError(
                f"the acceptable action {answer!r} is not among the options. "
                f"{hint} it to the options, or write [] if no option is right."
            )
    return acceptable


_SCORE = {"type": "number", "minimum": 0}
_NAME = {"type": ["string", "null"]}
_TEXT = {"type": "string", "maxLength": limits.TEXT_CHARACTERS}
_OPTIONS = {
    "type": "array",
    "items": {"type": ["string", "object"], "minLength": 1, "maxLength": limits.OPTION_CHARACTERS},
}
_OBJECTS = {"type": "array", "items": {"type": "object"}}


@dataclass(frozen=True, kw_only=True, slots=True)
class Question:
    """One step to decide. Without `options`, a language model proposes them.

    `facts` are for rules: a missing one is unknown. `views` are the looks taken so far, in order.
    `absolute` says that each of `scores` is the chance that its option is acceptable, so they are
    never scaled. `veto` says why this step may not be acted on alone.

    An option may be a call, and is kept as that call's text. With `skills`, its own or the gate's,
    a question may give the `values` at hand for each argument in place of options. `answers` are
    those to this step's questions so far.

    An agent gives the call that it has `proposed`, which is then the only option, and `messages`
    in place of `instruction` and `context`. These, `samples` and `logprobs` are taken as OpenAI,
    Anthropic and Gemini return them.

    `remembered` holds earlier answers of the `person` who asks, oldest first.
    """

    instruction: str = field(
        default="",
        metadata=column(
            "what the person asked",
            _TEXT,
            read=cells.text,
            check=lambda value, _: checks.text("instruction", value),
        ),
    )
    options: Sequence[str] = field(
        default=(),
        metadata=column(
            "texts or calls; if absent, they come from the skills or a language model",
            _OPTIONS,
            read=cells.options,
            check=_checked_options,
        ),
    )
    context: str = field(
        default="",
        metadata=column(
            "the scene and the history",
            _TEXT,
            read=cells.lines,
            check=lambda value, _: checks.text("context", value),
        ),
    )
    absolute: bool = field(
        default=False,
        metadata=column(
            "true where each score is the chance that its option is acceptable",
            {"type": "boolean"},
            read=lambda _, cell: cells.truth(cell),
            check=lambda value, _: checks.truth("'absolute'", value),
            is_ours=lambda cell, row: cells.truth(cell) is True and _has_scores(row),
        ),
    )
    scores: Sequence[float] | None = field(
        default=None,
        metadata=column(
            "your own probability for each option: in order, or by the option's text",
            {"type": ["array", "object", "null"], "items": _SCORE, "additionalProperties": _SCORE},
            read=cells.scores,
            check=_checked_scores,
        ),
    )
    id: str | None = field(
        default=None,
        metadata=column(
            "your own; exports call it question_id",
            _NAME,
            check=lambda value, _: checks.name("id", value),
        ),
    )
    facts: Mapping[str, bool] = field(
        default_factory=dict,
        metadata=column(
            "for the rules; a missing fact is unknown",
            {"type": "object", "additionalProperties": {"type": "boolean"}},
            read=lambda _, cell: cells.facts(cell),
            check=lambda value, _: checks.facts(value),
        ),
    )
    views: Sequence[View] = field(
        default=(),
        metadata=column(
            "the looks taken so far, in order",
            {"type": "array", "maxItems": limits.VIEWS},
            read=cells.items,
            check=_checked_views,
        ),
    )
    veto: str | None = field(
        default=None,
        metadata=column(
            "why this step may not be acted on alone",
            _TEXT | _NAME,
            read=cells.veto,
            check=lambda value, _: checks.text("veto", value).strip() or None,
            write=lambda why: why if cells.is_veto(why) else f"vetoed: {why}",
            is_ours=lambda cell, _: cells.is_veto(cell),
        ),
    )
    skills: Sequence[Skill] = field(
        default=(),
        metadata=column(
            "function definitions, in place of the gate's",
            _OBJECTS,
            read=lambda _, cell: cells.structure(cell),
            check=lambda value, _: read_skills(value),
            write=lambda skills: [skill.as_json() for skill in skills],
            is_ours=lambda cell, _: cells.holds(is_definition, cell),
        ),
    )
    values: Mapping[str, Sequence[Any]] = field(
        default_factory=dict,
        metadata=column(
            "in place of options: the values at hand, by argument or by skill.argument",
            {"type": "object", "additionalProperties": {"type": "array"}},
            read=lambda _, cell: cells.structure(cell),
            check=lambda value, _: {} if value == {} else checked_values(value),
            is_ours=lambda cell, row: not row.get("options") and are_values(cells.structure(cell)),
        ),
    )
    answers: Sequence[Answer] = field(
        default=(),
        metadata=column(
            "this step's dialogue so far: each ask's about and values, with choice, said or cancel",
            _OBJECTS,
            read=lambda _, cell: cells.structure(cell),
            check=lambda value, _: read_answers(value),
            write=lambda answers: [answer.as_json() for answer in answers],
            is_ours=lambda cell, _: cells.holds(is_answer, cell),
        ),
    )
    proposed: Call | Any = field(default=None, metadata=chat.PROPOSED)
    messages: Sequence[Message | Any] = field(default=(), metadata=chat.MESSAGES)
    samples: Sequence[Call | Any] = field(default=(), metadata=chat.SAMPLES)
    logprobs: Sequence[float] = field(default=(), metadata=chat.LOGPROBS)
    person: str | None = field(default=None, metadata=PERSON)
    remembered: Sequence[Remembered | Any] = field(default=(), metadata=REMEMBERED, repr=False)

    def __post_init__(self) -> None:
        record: type = type(self)
        if self.proposed is not None or self.messages != ():
            for name, value in chat.derived_fields(self).items():
                object.__setattr__(self, name, value)
        for name, check, default in _checks(record):
            if (value := getattr(self, name)) is not default:
                object.__setattr__(self, name, check(value, self))
        if not self.instruction.strip() and not self.views and not self.proposed:
            raise InputError("the instruction is blank. Fill in what the person asked.")


@dataclass(frozen=True, kw_only=True, slots=True)
class Example(Question):
    """A question with its right answers.

    `acceptable` is empty if no option is right, and None if the row is not labelled yet. Rows
    that share an `episode` are the steps of one task. `extra` keeps a file's other fields, and
    `origin` says where the row was read, for messages.
    """

    acceptable: Sequence[str] | None = field(
        default=None,
        metadata=column(
            "the options that would be right", _OPTIONS, check=_checked_acceptable, label=True
        ),
    )
    category: str | None = field(
        default=None,
        metadata=column(
            "for reports", _NAME, check=lambda value, _: checks.name("category", value)
        ),
    )
    episode: str | None = field(
        default=None,
        metadata=column(
            "the name of a task of several steps",
            _NAME,
            check=lambda value, _: checks.name("episode", value),
        ),
    )
    extra: Mapping[str, Any] = field(default_factory=dict)
    origin: str | None = field(default=None, compare=False, repr=False)


@cache
def _checks(record: type) -> list[tuple[str, Callable[[Any, Any], Any], Any]]:
    absent = defaults(record)
    return [(name, how.check, absent.get(name, MISSING)) for name, how in columns(record).items()]


def _has_scores(row: Mapping[str, Any]) -> bool:
    return row.get("scores") is not None or any(v.scores is not None for v in row.get("views", ()))


_QUESTION_FIELDS = tuple(entry.name for entry in fields(Question))


def unlabelled(row: Question, **changes: Any) -> Question:
    """The row as a scorer may see it: no answer, category or other fields."""
    if type(row) is Question and not changes:
        return row
    if changes:
        return Question(**{name: getattr(row, name) for name in _QUESTION_FIELDS} | changes)
    # The fields have been checked once, and doing so again would double a decision's time.
    question = object.__new__(Question)
    for name in _QUESTION_FIELDS:
        object.__setattr__(question, name, getattr(row, name))
    return question


def call_of(question: Question) -> Call:
    """The proposed call, for a scorer that judges nothing else."""
    if not isinstance(question.proposed, Call):
        raise InputError(
            f"{describe(question)} has no 'proposed' call, which this scorer judges. "
            "Add it, or use a gate of its own for questions with options."
        )
    return question.proposed


def describe(row: Question) -> str:
    """Names a row in a message."""
    if isinstance(row, Example) and row.origin:
        return row.origin
    return f"Row {row.id!r}" if row.id is not None else f"The question {row.instruction[:60]!r}"


def by_episode(rows: Iterable[Question]) -> list[list[int]]:
    """The positions of each episode's steps. A row without an episode is an episode alone."""
    episodes: dict[str | int, list[int]] = {}
    for position, row in enumerate(rows):
        name = row.episode if isinstance(row, Example) else None
        episodes.setdefault(position if name is None else name, []).append(position)
    return list(episodes.values())


def episodes_where(test: Callable[[Example], bool], rows: Sequence[Example]) -> list[Example]:
    """The rows, in order, of the episodes whose every step passes `test`."""
    if all(map(test, rows)):
        return list(rows)
    whole = [episode for episode in by_episode(rows) if all(test(rows[p]) for p in episode)]
    return [rows[position] for position in sorted(p for episode in whole for p in episode)]


def checked_scores(
    scores: Iterable[float], count: int, *, absolute: bool = False, labels: Sequence[str] = ()
) -> tuple[float, ...]:
    """`scores` as floats, if they can be scaled into `count` probabilities, or are such already.

    Scores that carry labels must carry just these `labels`, and are put in their order.
    """
    values = in_order(scores, labels)
    if len(values) != count:
        raise InputError(
            f"there {verb(len(values), 'is', 'are')} {counted(len(values), 'score')} for "
            f"{counted(count, 'option')}. Give one per option, in order."
        )
    if not math.isfinite(sum(values)):
        raise InputError("a score is NaN or infinite. Give every option a probability.")
    if min(values, default=0) < 0:
        raise InputError(
            "a score is negative. Give probabilities: apply a softmax to logits or logarithms."
        )
    if absolute and max(values, default=0) > 1:
        raise InputError(
            "an absolute score is over 1. Give each option's chance of being acceptable, from 0 "
            "to 1. If 'absolute' is a column of your own, rename it."
        )
    if not absolute and not any(values):
        raise InputError("the scores are all zero. At least one must be positive.")
    return values
