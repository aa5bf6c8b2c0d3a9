import io
from dataclasses import replace

import pytest

from askwhen import Example, InputError, ModelError, label, read_examples
from askwhen.cli.main import main

OPTIONS = ["bring tea", "bring coffee", "wait"]
QUESTIONS = [
    Example(instruction=f"request {n}", context="a scene\n", options=OPTIONS, extra={"robot": "r2"})
    for n in range(3)
]


@pytest.fixture(params=["labels.jsonl", "labels.csv"])
def path(request, tmp_path):
    return tmp_path / request.param


@pytest.fixture
def typed(path, monkeypatch):
    def typed(keys, questions=QUESTIONS):
        monkeypatch.setattr("sys.stdin", io.StringIO(keys))
        label(questions, path)
        return [row.acceptable for row in read_examples(path)]

    return typed


def test_numbers_none_and_skip_are_saved_with_the_other_fields(typed, path):
    assert typed("1, 2\nn\ns\n") == [("bring tea", "bring coffee"), (), None]
    assert read_examples(path)[0].extra == {"robot": "r2"}


def test_a_second_run_goes_on_where_the_first_stopped(typed):
    assert typed("3\nq\n") == [("wait",), None, None]
    assert typed("1\n2\n") == [("wait",), ("bring tea",), ("bring coffee",)]


def test_rows_without_options_are_labelled_from_a_fixed_list(tmp_path, path, monkeypatch):
    (tmp_path / "sheet.csv").write_text("instruction,acceptable\nTea?,Bring tea\nStay.,\nHm.,\n")
    (tmp_path / "options.txt").write_text("\n".join(OPTIONS))
    monkeypatch.chdir(tmp_path)
    for keys in ("3\nq\n", "n\n"):
        monkeypatch.setattr("sys.stdin", io.StringIO(keys))
        assert main(["label", "sheet.csv", "--options", "options.txt", "-o", str(path)]) == 0
    assert [row.acceptable for row in read_examples(path)] == [("bring tea",), ("wait",), ()]


def test_back_corrects_the_last_answer(typed):
    assert typed("1\nb\n2\n")[0] == ("bring coffee",)


def test_words_filter_and_typos_label_nothing(typed, capsys):
    assert typed("coffee\n7\n\n2\n")[:2] == [("bring coffee",), None]
    assert ">    2  bring coffee\n> Type numbers from 1 to 3" in capsys.readouterr().out


def test_labels_are_kept_when_the_questions_change(typed):
    typed("1\n")
    newer = [replace(QUESTIONS[0], instruction="a new request")]
    assert typed("s\ns\n3\n", newer) == [("bring tea",), None, None, ("wait",)]
    with pytest.raises(InputError, match="already labelled"):
        typed("", [replace(QUESTIONS[0], options=["fly"])])


def test_a_request_cannot_drive_the_terminal(typed, capsys):
    typed("", [Example(instruction="\x1b[2Jhello", options=["a\x07"])])
    shown = capsys.readouterr().out
    assert "hello" in shown
    assert not {"\x1b", "\x07"} & set(shown)


def test_a_function_labels_and_its_failure_loses_nothing(path):
    def judge(example, option):
        return {"request 0": "tea", "request 1": "juice"}[example.instruction] in option

    with pytest.raises(ModelError, match="the judge failed with KeyError"):
        label(QUESTIONS, path, judge=judge)
    assert [row.acceptable for row in read_examples(path)] == [("bring tea",), (), None]


class Proposing:
    fingerprint = "proposing"

    def propose(self, questions):
        return [["fetch a tea", "wait"] for _ in questions]

    def score(self, questions):
        raise AssertionError("labelling needs no scores")


def test_a_person_judges_proposals_that_lack_the_words_of_the_answer(path, monkeypatch, capsys):
    rows = [Example(instruction=wish, acceptable=[wish]) for wish in ("wait", "bring tea")]
    monkeypatch.setattr("sys.stdin", io.StringIO("1\n"))
    label(rows, path, scorer=Proposing())
    assert "Wanted: bring tea" in capsys.readouterr().out
    saved = [(row.acceptable, row.extra["wanted"]) for row in read_examples(path)]
    assert saved == [(("wait",), "wait"), (("fetch a tea",), "bring tea")]
