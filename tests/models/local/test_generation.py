# ruff: noqa: E402
import math

import pytest

from tests.needs import need_modules

need_modules("torch", "transformers", "peft")

from askwhen import InputError
from askwhen.models.local import LocalModel, Prompt
from tests.models.local.tiny import FAMILIES, Oracle

PROMPTS = [Prompt(text=text, system="A B C") for text in ("put the cola in the bin", "apple", "A")]


@pytest.mark.parametrize("family", FAMILIES)
def test_greedy_replies_in_a_batch_equal_the_plain_computation(tiny, family):
    oracle = Oracle(tiny(family))
    expected = [[oracle.greedy(prompt, 5)] * 2 for prompt in PROMPTS]
    assert LocalModel(tiny(family)).generate(PROMPTS, max_tokens=5, samples=2) == expected


@pytest.mark.parametrize("family", ["llama", "short-window"])
def test_samples_depend_on_the_seed_and_not_on_the_batch(tiny, family):
    model = LocalModel(tiny(family))
    settings = {"max_tokens": 4, "temperature": 1.0, "samples": 3}
    together = model.generate(PROMPTS, **settings)
    assert model.generate(PROMPTS[1:2], **settings) == together[1:2]
    assert model.generate(PROMPTS[1:2], seed=1, **settings) != together[1:2]
    assert len(set(together[1])) == 3


def test_samples_follow_the_models_probabilities(tiny):
    model, count = LocalModel(tiny()), 2000
    expected = model.first_tokens(PROMPTS[:1], ["the", "apple", "cola", "bin", "A", "B"])[0]
    replies = model.generate(PROMPTS[:1], max_tokens=1, temperature=1.0, samples=count)[0]
    seen = sum(reply in ("the", "apple", "cola", "bin", "A", "B") for reply in replies)
    assert abs(seen - count * sum(expected)) < 3 * math.sqrt(count * sum(expected))


@pytest.mark.parametrize("bad", [{"max_tokens": 0}, {"samples": 0}, {"temperature": math.nan}])
def test_impossible_settings_are_refused(tiny, bad):
    with pytest.raises(InputError):
        LocalModel(tiny()).generate(PROMPTS, **{"max_tokens": 1} | bad)
