"""Marking the acceptable options, by hand in a terminal or with a function."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from askwhen.core.chat.messages import quoted, transcript, visible
from askwhen.core.errors import InputError
from askwhen.core.files import read_examples, write_examples
from askwhen.core.question import Example, call_of, describe, real_options
from askwhen.core.terminal import numbered, one_line, picked, printable
from askwhen.gate.options import OptionsLike, read_options, with_fixed_options
from askwhen.gate.scoring import Judge, judged, with_options
from askwhen.gate.steps import labelled
from askwhen.scorers.calls.doubts import doubt_about
from askwhen.scorers.calls.sources import skill_of
from askwhen.scorers.choice import ScorerLike, choose_scorer, trained
from askwhen.scorers.given import GivenScores

_WANTED = "wanted"
_KEYS = (
    "numbers: the right options | n: none is right | words: filter | s: skip | b: back | q: quit"
)
_CALL_KEYS = "y: right | n: wrong | a: all of the conversation | s: skip | b: back | q: quit"
_SHOWN_MESSAGES, _SHOWN_CHARACTERS = 12, 600


def label(
    questions: Sequence[Example],
    path: str | Path,
    *,
    options: OptionsLike = (),
    scorer: ScorerLike | None = None,
    train: Sequence[Example] | None = None,
    judge: Judge | None = None,
) -> list[Example]:
    """Label the rows that have no `acceptable` yet, and keep them all in the file at `path`.

    A person answers in the terminal, unless `judge(example, option)` does. Every answer is saved
    at once, and a second call goes on where the first stopped. Rows that have no options get
    `options`, a list or its file, or else what the language model `scorer` proposes; give it the
    `train` rows that the gate will get, so that it proposes as it will in use.
    """
    if str(path) == "-":
        raise InputError("Labels are saved as you go, so they need a file. Name one with -o.")
    questions = with_fixed_options(read_options(options), questions)
    rows = _resumed(questions, read_examples(path)) if Path(path).exists() else list(questions)
    if scorer is None:
        _check_split(rows)
    proposer = choose_scorer(scorer or GivenScores(), rows)
    if train is not None:
        proposer = trained(proposer, labelled(train))
    offered = with_options(proposer, rows, judge)
    rows = [
        _keeping_answer(*pair, by_hand=judge is None) for pair in zip(rows, offered, strict=True)
    ]
    write_examples(rows, path)
    pending = [position for position, row in enumerate(rows) if row.acceptable is None]
    if judge is None:
        _ask_person(rows, pending, path)
        return rows
    try:
        for position in pending:
            row = rows[position]
            rows[position] = replace(row, acceptable=judged(judge, row, row.options))
    finally:
        write_examples(rows, path)
    return rows


def _check_split(rows: Sequence[Example]) -> None:
    for row in rows:
        if not (row.options or row.skills) and any("tool_calls" in one for one in row.messages):
            raise InputError(
                f"{describe(row)} is a whole conversation, and has no 'proposed' call. To label "
                "each of its calls, give --conversations, or read it with read_conversations."
            )


def _keeping_answer(before: Example, after: Example, *, by_hand: bool) -> Example:
    """A row that came with an answer in its own words keeps it. If no proposal has those words, a
    person has to say whether one means the same."""
    if before.options or not before.acceptable:
        return after
    acceptable = None if by_hand and not after.acceptable else after.acceptable
    extra = {_WANTED: " | ".join(before.acceptable), **after.extra}
    return replace(after, acceptable=acceptable, extra=extra)


def _resumed(questions: Sequence[Example], saved: Sequence[Example]) -> list[Example]:
    """The saved rows, then any questions that are not among them."""
    rows = dict(zip(_keys(saved), saved, strict=True))
    for key, question in zip(_keys(questions), questions, strict=True):
        row = rows.setdefault(key, question)
        if row.acceptable is None and (question.options or not row.options):
            rows[key] = question
        elif _wording(row) != _wording(question) or (
            question.options and set(row.options) != set(question.options)
        ):
            raise InputError(
                f"{describe(question)} differs from the row that is already labelled "
                f"({describe(row)}). Remove that row to label it again, or write to another file."
            )
    return list(rows.values())


def _keys(rows: Sequence[Example]) -> Iterator[object]:
    met: Counter[object] = Counter()
    for row in rows:
        key = row.id or (row.episode, _wording(row))
        met[key] += 1
        yield key, met[key]


def _wording(row: Example) -> tuple[str, str]:
    """Without the outer spaces, which a CSV does not keep."""
    return row.instruction.strip(), row.context.strip()


def _ask_person(rows: list[Example], pending: Sequence[int], path: str | Path) -> None:
    turn = 0
    while turn < len(pending):
        row = rows[pending[turn]]
        print(f"\n--- {len(rows) - len(pending) + turn + 1} of {len(rows)} ---")
        (_show_call if row.proposed else _show)(row)
        reply = _read_verdict(row) if row.proposed else _read_reply(row.options)
        if reply == "q":
            return
        if reply == "b":
            turn = max(turn - 1, 0)
            continue
        if isinstance(reply, list):
            right = real_options(reply)
            rows[pending[turn]] = replace(row, acceptable=right)
            write_examples(rows, path)
        turn += 1


def _show(row: Example) -> None:
    print(f"{numbered(row.options)}\n")
    for view in row.views:
        if isinstance(view.image, str | Path):
            print(f"Image: {one_line(str(view.image))}")
    if row.context:
        print(printable(row.context))
    print(f"Request: {printable(row.instruction)}")
    if wanted := row.extra.get(_WANTED):
        print(f"Wanted: {one_line(str(wanted))}")
    if row.acceptable is not None:
        print(f"Marked so far: {one_line(' | '.join(row.acceptable)) or 'none'}")
    print(f"({_KEYS})")


def _read_reply(options: Sequence[str]) -> list[str] | str:
    """The right options, or one of the letters s, b and q."""
    while True:
        if (reply := _typed()) in ("s", "b", "q"):
            return reply
        if reply in ("n", "none", "0"):
            return []
        if chosen := picked(reply, options):
            return chosen
        words = reply.split()
        found = [p for p, text in enumerate(options) if all(w in text.casefold() for w in words)]
        if words and found:
            print(numbered(options, found))
        else:
            print(f"Type numbers from 1 to {len(options)}, or n, s, b or q.")


def _show_call(row: Example) -> None:
    if (hidden := len(row.messages) - _SHOWN_MESSAGES) > 0:
        print(f"(earlier messages: {hidden:,})")
    recent = transcript(row.messages[-_SHOWN_MESSAGES:], each=_SHOWN_CHARACTERS)
    print(recent or printable(f"{row.context}\nRequest: {row.instruction}".strip()))
    call = call_of(row)
    print(f"\nCall: {visible(str(call))}")
    if (skill := skill_of(row, call)) and skill.description:
        print(f"Tool: {quoted(skill.description, _SHOWN_CHARACTERS)}")
    if doubt := doubt_about(row, call):
        print(f"Note: {doubt.words}")
    if row.acceptable is not None:
        print(f"Marked so far: {'right' if row.acceptable else 'wrong'}")
    print(f"({_CALL_KEYS})")


def _read_verdict(row: Example) -> list[str] | str:
    """The same for a proposed call."""
    while (reply := _typed()) not in ("s", "b", "q"):
        if reply in ("y", "yes", "n", "no"):
            return list(row.options) if reply.startswith("y") else []
        if reply == "a":
            for message in row.messages:
                print(transcript([message]))
        print(f"({_CALL_KEYS})")
    return reply


def _typed() -> str:
    try:
        return input("> ").strip().casefold()
    except EOFError:
        return "q"
