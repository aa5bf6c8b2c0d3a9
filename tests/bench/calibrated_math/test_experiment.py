import json
from dataclasses import replace

import numpy as np
import pytest

from askwhen.bench.calibrated_math import draws, experiment, methods
from askwhen.cli.main import main
from askwhen.confidence import Problem
from tests.confidence.pupil import SPEC
from tests.needs import need_modules

METHODS = """combined verbalized verbalized-expected words words-expected answer-logit
    indirect-logit few-shot few-shot-expected constant surface probe"""


def test_the_bench_measures_every_method_and_a_second_run_computes_nothing(
    tmp_path, monkeypatch, capsys
):
    need_modules("torch", "peft")
    from askwhen.models.local.network import Network

    tests = {"add-subtract": 40, "multi-answer": 130}
    sizes = replace(
        experiment.QUICK, train=150, test=tests, few_shot=8, shots=3, epochs=20, draws=2
    )
    monkeypatch.setattr(experiment, "QUICK", sizes)
    # The tiny model can do no sums, so it is let off whenever it says a low digit.
    monkeypatch.setattr(Problem, "accepts", lambda _, reply: reply < "5")
    # Digits are also all that it can say.
    monkeypatch.setattr(methods, "_VERDICTS", ("0", "1"))
    command = ["bench", "calibrated-math", "--quick", "--json", "--model", SPEC, "--plots"]

    assert main([*command, str(tmp_path)]) == 0
    printed = capsys.readouterr().out
    rows = {(row["task"], row["method"]): row for row in map(json.loads, printed.splitlines())}
    assert {method for task, method in rows if task == "add-subtract"} == {
        *METHODS.split(),
        "precise",
    }
    assert rows["add-subtract", "combined"]["mse"] < rows["add-subtract", "constant"]["mse"] / 2
    assert rows["add-subtract", "indirect-logit"]["auroc"] > 0.8
    assert rows["multi-answer", "few-shot"]["questions"] == 8
    assert rows["multi-answer", "verbalized"]["paper_mse"] == 0.22
    refitted = rows["multi-answer", "constant+50"]
    assert refitted["mse"] < refitted["platt_mse"] * 0.8  # It has the combination's freedom.
    assert sorted(path.stem for path in tmp_path.glob("*.png")) == sorted(tests)

    monkeypatch.delattr(Network, "_logits")
    monkeypatch.setattr(experiment, "write_diagrams", lambda *_: None)
    assert main([*command, str(tmp_path)]) == 0
    assert capsys.readouterr().out == printed


def test_platt_scaling_mends_an_overconfident_method():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(2000, 1))
    right = rng.logistic(size=2000) < truth[:, 0]
    assert draws.platt_scaling(4 * truth + 3, right)(4 * truth + 3) == pytest.approx(
        truth[:, 0], abs=0.4
    )


def test_a_promise_is_measured_on_questions_that_it_was_not_made_from():
    # Each half holds one question 100 times: sure and right, or sure and wrong.
    questions, right = ["a", "b"] * 100, np.array([True, False] * 100)
    assert draws.certified(np.full(200, 0.9), right, questions, 0.8, 10)["precision"] == 0
