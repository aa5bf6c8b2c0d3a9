import io
import json
from dataclasses import replace

import numpy as np
import pytest

from askwhen import Ask, Example, load_gate, read_examples, write_examples
from askwhen.cli.main import main
from askwhen.core.answer import Answer
from askwhen.core.terminal import ask_text, read_answer
from tests.gate.dialogue.scenes import SKILLS, draw, question

TOP, BOTTOM = "put the apple in the top drawer", "put the apple in the bottom drawer"
WHERE = question({TOP: 0.5, BOTTOM: 0.499})


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dialogue")
    (folder / "skills.json").write_text(json.dumps(SKILLS))
    for seed, name in enumerate(["rows", "test"]):
        write_examples(draw(np.random.default_rng(seed), 60), folder / f"{name}.jsonl")
    main(
        [
            "calibrate",
            *map(
                str,
                [folder / "rows.jsonl", "-o", folder / "gate", "--skills", folder / "skills.json"],
            ),
        ]
    )
    return folder


def decided(folder, capsys, row, *flags):
    write_examples([row], folder / "question.jsonl")
    capsys.readouterr()
    main(["decide", str(folder / "gate"), str(folder / "question.jsonl"), *flags])
    return capsys.readouterr().out


def test_decide_holds_a_dialogue_through_the_rows_answers(folder, capsys):
    ask = json.loads(decided(folder, capsys, WHERE, "--json"))
    assert (ask["question"], ask["about"], ask["call"]) == ("Put the apple where?", "place", None)
    assert "Put the apple where?\n   1  top drawer\n" in decided(folder, capsys, WHERE)
    answer = {"about": ask["about"], "values": ask["values"], "choice": "bottom drawer"}
    act = json.loads(decided(folder, capsys, replace(WHERE, answers=[answer]), "--json"))
    assert act["call"] == {
        "name": "put",
        "arguments": {"object": "apple", "place": "bottom drawer"},
    }
    assert (act["choice"], act["question"], act["values"]) == (BOTTOM, None, [])


@pytest.mark.parametrize(
    ("typed", "ending"),
    [
        ("2\n", f"ACT: {BOTTOM}."),
        ("\nno, the bin\n1\n", "ACT: put the apple in the bin."),
        ("0\n", "REFUSE: The person cancelled."),
    ],
)
def test_a_person_answers_in_the_terminal(folder, capsys, monkeypatch, typed, ending):
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    assert ending in decided(folder, capsys, WHERE, "--interactive")


@pytest.mark.parametrize(("typed", "times"), [("banana\n7\n2\n", 2), ("0\n", 0), ("2\n", 0)])
def test_a_repeated_question_says_that_the_answer_did_not_fit(
    folder, capsys, monkeypatch, typed, times
):
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    assert decided(folder, capsys, WHERE, "--interactive").count("fits nothing") == times


def test_an_answer_that_only_reorders_the_values_did_not_fit_either():
    ask = Ask(options=(), question="Put what?", about="thing", values=("cup", "pen"), reason="")
    assert "fits nothing" in ask_text(replace(ask, values=("pen", "cup")), after=ask)
    assert "fits nothing" not in ask_text(replace(ask, values=("pen",)), after=ask)


def test_a_typed_number_is_never_taken_for_a_position(monkeypatch):
    ask = Ask(options=(), question="How many?\x1b[2J", about="count", values=(2, 1), reason="")
    monkeypatch.setattr("sys.stdin", io.StringIO("1\n"))
    assert ask_text(ask).split() == ["How", "many?\\x1b[2J", "2", "1", "none"]
    assert read_answer(ask).said == "1"


def test_evaluate_and_its_report_count_questions_and_words(folder, capsys):
    report = folder / "report.html"
    main(
        [
            "evaluate",
            *map(str, [folder / "gate", folder / "test.jsonl", "--json", "--report", report]),
        ]
    )
    result = json.loads(capsys.readouterr().out.splitlines()[-1])
    assert result["promise"]["policy"] == "dialogue"
    assert result["words"] > result["questions"] >= result["help_rate"] > 0
    assert result["right_action"] == result["success"]
    assert f"Words read<b>{result['words']:.1f}" in report.read_text()


def test_a_gate_keeps_its_skills_and_they_are_part_of_its_identity(folder):
    gate = load_gate(folder / "gate")
    assert [skill.says for skill in gate.skills] == [skill["says"] for skill in SKILLS]
    assert replace(gate, skills=gate.skills[:1]).identity != gate.identity


def test_init_makes_a_gate_that_always_holds_the_dialogue(folder):
    main(["init", "-o", str(folder / "new"), "--skills", str(folder / "skills.json")])
    ask = load_gate(folder / "new").decide(question({TOP: 0.9999}))
    assert (ask.question, ask.values[0]) == ("Put the apple where?", "top drawer")


@pytest.mark.parametrize("name", ["rows.jsonl", "rows.csv"])
def test_the_new_fields_survive_a_file(tmp_path, name):
    row = Example(
        instruction="go",
        skills=SKILLS,
        values={"object": ["pen", "cup"]},
        answers=[Answer(about="object", values=["pen", "cup"], said="the pen")],
        acceptable=[{"name": "bring", "arguments": {"object": "pen"}}],
    )
    write_examples([row], tmp_path / name)
    assert read_examples(tmp_path / name) == [row]


def test_a_users_own_columns_of_these_names_are_left_alone(tmp_path):
    own = {"skills": [{"name": "welding", "level": 2}], "values": {"a": [1]}, "answers": ["yes"]}
    (tmp_path / "own.json").write_text(json.dumps({"instruction": "go", "options": ["a"]} | own))
    (row,) = read_examples(tmp_path / "own.json")
    assert (row.extra, row.skills, row.values, row.answers) == (own, (), {}, ())
