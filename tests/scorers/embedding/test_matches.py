from hypothesis import given
from hypothesis import strategies as st

from askwhen.scorers.embedding.matches import denials
from askwhen.scorers.embedding.words import bag_of, words_of


def test_a_negation_reaches_to_the_end_of_its_clause():
    request = "A T-shirt that isn't dark red, please"
    denied = [word for word, no in zip(words_of(request), denials(request), strict=True) if no]
    assert denied == ["dark", "red"]


@given(st.text() | st.text("nN'\u2019tT_ .,no\u0130\u0301"))
def test_every_word_of_any_text_is_denied_or_not(text):
    assert len(denials(text)) == len(words_of(text))


def test_a_word_weighs_more_the_fewer_options_hold_it():
    bag = bag_of([words_of(text) for text in ["pick_up red", "Pick up blue.", "drop blue"]])
    weight = {word: bag.weight[bag.word == number][0] for word, number in bag.vocabulary.items()}
    assert weight["red"] == weight["drop"] > weight["pick"] == weight["blue"] > 0
