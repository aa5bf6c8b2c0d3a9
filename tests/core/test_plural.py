import pytest

from askwhen import calibrate, evaluate
from askwhen.core.plural import counted, out_of
from tests.synthetic import row


def test_a_noun_agrees_with_its_count_and_a_verb_with_the_part():
    assert [counted(count, "row") for count in (0, 1, 1200)] == ["0 rows", "1 row", "1,200 rows"]
    assert out_of(1, 1, "row") == "1 of 1 row"
    assert out_of(1, 60, "row", "is", "are") == "1 of 60 rows is"
    assert out_of(2, 60, "row", "is", "are") == "2 of 60 rows are"


def test_a_warning_about_one_row_is_in_the_singular():
    gate = calibrate([row([0.9, 0.1], "a", id=n) for n in range(60)])
    rows = [row([0.9, 0.1], "a", id=0), row([0.8, 0.2], "a", id="new")]
    with pytest.warns(UserWarning, match="1 of 2 rows equals a row"):
        evaluate(gate, rows)
