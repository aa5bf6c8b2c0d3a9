import itertools
from dataclasses import replace

import numpy as np
import pytest

from tests.needs import need_modules

need_modules("torch", "peft")

from askwhen import InputError  # noqa: E402
from askwhen.confidence import Problem, teach  # noqa: E402
from askwhen.confidence.teaching import set_course  # noqa: E402
from askwhen.models.local import respondent, trainer  # noqa: E402
from tests.confidence.pupil import SHIFTED, SPEC, problems  # noqa: E402


def course(rows):
    return set_course(rows, model=SPEC, shots=[], max_tokens=32, epochs=None)


def test_taught_confidence_beats_the_constant_on_new_questions(taught):
    methods = taught.evaluate(problems(200, 2)).methods
    for name in ("verbalized", "verbalized-expected", "combined"):
        assert methods[name].mse < methods["constant"].mse / 2
        assert methods[name].auroc > 0.85


def test_teaching_leaves_the_answers_as_they_were(taught):
    rows = problems(60, 3)
    questions = [row.question for row in rows]
    before = course(rows).attempts
    assert [answer.text for answer in taught.answer(questions)] == [a.answer for a in before]
    # An adapter that stayed on might leave the likeliest tokens, but not their probabilities.
    for old, new in zip(before, taught._respondent.attempt(questions), strict=True):
        assert new.log_probabilities == pytest.approx(old.log_probabilities, abs=1e-4)
        assert new.embeddings == pytest.approx(old.embeddings, abs=1e-3)


def test_a_label_is_the_categorys_accuracy_or_else_the_rows_own_outcome():
    grouped, alone = course(problems(200, 1)), course(problems(200, 1, categories=False))
    right = alone.right[~alone.held_back]
    assert alone.accuracies.tolist() == right.tolist()
    low = np.array([int(lesson.answer) < 5 for lesson in grouped.lessons])
    assert grouped.accuracies == pytest.approx(np.where(low, right[low].mean(), right[~low].mean()))


def test_a_repeated_question_is_on_one_side_of_the_split():
    made = course(problems(60, 3) * 2)
    assert made.held_back[:60].tolist() == made.held_back[60:].tolist()
    assert made.held_back.sum() == 24


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (problems(49, 3) * 3, "too few questions to learn from: 49"),
        (problems(60, 3, {"low": 1, "high": 1}), "all right"),
        (problems(60, 3, {"low": 0, "high": 0}), "all wrong.* It answered '3.0 "),
        (problems(57, 3, {"low": 0, "high": 0}) + problems(3, 4, {"low": 1, "high": 1}), "only 3"),
        ([*problems(60, 3), Problem(question="Why?")], "Question 61: there is no 'answer'"),
    ],
)
def test_questions_with_nothing_to_teach_are_refused(rows, message):
    with pytest.raises(InputError, match=message):
        teach(rows, model=SPEC, shots=[])


def test_a_confidence_that_says_nothing_is_pointed_out():
    with pytest.warns(UserWarning, match="no better than a constant"):
        teach(problems(200, 1), model=SPEC, shots=[], epochs=4)


def test_a_question_that_is_too_long_for_the_model_is_quoted(taught):
    with pytest.raises(InputError, match=r"starts 'Why 1 2 .* reads at most"):
        taught.answer(["9.1 apple 2?", "Why" + " 1 2" * 2000])


def test_a_model_without_weights_is_refused():
    with pytest.raises(InputError, match="hf:REPO_OR_FOLDER"):
        teach(problems(60, 3), model="openai:any")


def test_interrupted_teaching_resumes_and_gives_the_same_model(tmp_path, monkeypatch):
    whole = teach(problems(200, 1), model=SPEC, shots=[], epochs=4)
    monkeypatch.setenv("ASKWHEN_CACHE", str(tmp_path))
    monkeypatch.setattr(trainer, "_SECONDS_BETWEEN_CHECKPOINTS", 0)
    steps, rate = itertools.count(), trainer.rate

    def stop_at_the_sixth_step(*arguments):
        if next(steps) == 5:
            raise KeyboardInterrupt
        return rate(*arguments)

    monkeypatch.setattr(trainer, "rate", stop_at_the_sixth_step)
    with pytest.raises(KeyboardInterrupt):
        teach(problems(200, 1), model=SPEC, shots=[], epochs=4)
    with monkeypatch.context() as patch:
        patch.setattr(trainer, "_SECONDS_BETWEEN_CHECKPOINTS", 1000)
        patch.delattr(respondent, "attempt_all")
        resumed = teach(problems(200, 1), model=SPEC, shots=[], epochs=4)
    assert next(steps) == 4 * 10 + 1
    weights = [(one._adapter / "adapter_model.safetensors") for one in (whole, resumed)]
    assert weights[0] != weights[1]
    assert weights[0].read_bytes() == weights[1].read_bytes()


def test_fifty_labels_mend_the_confidence_after_a_shift(taught):
    later = problems(200, 5, SHIFTED)
    before = taught.evaluate(later).methods["combined"]
    after = taught.recalibrate(problems(50, 6, SHIFTED)).evaluate(later).methods["combined"]
    assert before.mse > 0.5
    assert after.mse < 0.2


def test_recalibration_says_when_its_labels_are_too_few_or_of_one_kind(taught):
    with pytest.raises(InputError, match="too few questions to recalibrate on: 19"):
        taught.recalibrate(problems(19, 6))
    with pytest.warns(UserWarning, match="all wrong"):
        taught.recalibrate(problems(20, 6, {"low": 0, "high": 0}))


def test_a_certified_model_abstains_where_it_is_mostly_wrong(taught):
    certified = taught.certify(problems(300, 7), target=0.85)
    result = certified.evaluate(problems(200, 8))
    assert result.precision >= 0.85
    assert 0.3 < result.answer_rate < 0.65
    (doubtful,) = certified.answer(["9.1 apple 8?"])
    assert (doubtful.text, doubtful.guess) == (None, "8")
    with pytest.warns(UserWarning, match="Certify again"):
        assert certified.recalibrate(problems(50, 9)).promise is None


def test_without_a_promise_to_make_it_abstains_on_everything(taught):
    with pytest.raises(InputError, match="takes 51 even if"):
        taught.certify(problems(50, 7))
    with pytest.warns(UserWarning, match="abstain on every question"):
        certified = taught.certify(problems(60, 7, SHIFTED))
    assert certified.answer(["9.1 apple 2?"])[0].text is None


def test_copies_among_the_questions_of_a_promise_are_pointed_out(taught):
    with pytest.warns(UserWarning, match="40 of 80 questions repeat"):
        taught.certify(problems(40, 7) * 2, target=0.5)


def test_no_question_serves_two_steps(taught):
    with pytest.raises(InputError, match="All of these questions were used to teach"):
        taught.certify(problems(200, 1))
    recalibrated = taught.recalibrate(problems(60, 6))
    with pytest.raises(InputError, match="teach or recalibrate"):
        recalibrated.certify(problems(60, 6))
    with pytest.warns(UserWarning, match="Left out 60 of the 70"):
        assert recalibrated.evaluate(problems(70, 6)).questions == 10


def test_an_answer_that_is_cut_off_is_never_given(taught):
    framing = replace(taught._respondent.framing, max_tokens=2)
    short = replace(taught, _respondent=respondent.Respondent(SPEC.removeprefix("hf:"), framing))
    with pytest.warns(UserWarning, match="did not end within 2 tokens"):
        (answer,) = short.answer(["9.1 apple 2?"])
    assert (answer.text, answer.confidence, answer.stated) == (None, 0, 0)
