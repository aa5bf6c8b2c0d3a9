import math
import subprocess
import sys

import pytest

from askwhen import ModelError
from askwhen.core.language import Prompt
from askwhen.models.cache import CachedModel
from askwhen.models.cache_store import Store
from askwhen.models.language import cached
from tests.scorers.language.scripted import Scripted

PROMPT = Prompt(text="A) go", system="Hi", shots=(("a", "b"),))


def test_a_request_is_computed_once_across_runs_and_within_a_batch(tmp_path):
    model = Scripted(reply="go")
    for _ in range(2):
        assert CachedModel(model, tmp_path).generate([PROMPT] * 2, max_tokens=1) == [["go"]] * 2
    assert len(model.prompts) == 1


def test_every_part_of_a_request_is_in_the_key(tmp_path):
    model = Scripted(reply="go")
    cache = CachedModel(model, tmp_path)
    for prompt in (
        PROMPT,
        Prompt(text="A) no", system="Hi", shots=PROMPT.shots),
        Prompt(text="A) go", system="Ho", shots=PROMPT.shots),
        Prompt(text="A) go", system="Hi", shots=(("a", "c"),)),
    ):
        for change in ({}, {"max_tokens": 2}, {"temperature": 1}, {"samples": 2}, {"seed": 1}):
            cache.generate([prompt], **{"max_tokens": 1, **change})
        for words in (["A"], ["A", "B"]):
            cache.first_tokens([prompt], words)
            cache.likelihoods([prompt], [words])
    assert len(model.prompts) == 4 * 9
    assert CachedModel(Scripted(reply="no"), tmp_path).generate([PROMPT], max_tokens=1) == [["no"]]


def test_a_nan_fails_its_own_prompt_and_is_not_kept(tmp_path):
    model = Scripted({"bad": math.nan})
    prompts, replies = [Prompt(text="1"), Prompt(text="2")], [["good"], ["bad"]]
    with pytest.raises(ModelError, match="NaN") as raised:
        CachedModel(model, tmp_path).likelihoods(prompts, replies)
    assert raised.value.prompt is prompts[1]

    model.beliefs, model.prompts = {}, []
    CachedModel(model, tmp_path).likelihoods(prompts, replies)
    assert model.prompts == prompts[1:]


def test_the_cache_can_be_turned_off(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ASKWHEN_CACHE", "off")
    model = Scripted(reply="go")
    for _ in range(2):
        cached(model).generate([PROMPT], max_tokens=1)
    assert len(model.prompts) == 2
    assert not list(tmp_path.iterdir())


def test_a_damaged_cache_warns_and_stands_aside(tmp_path):
    cache = CachedModel(Scripted(reply="go"), tmp_path)
    cache.generate([PROMPT], max_tokens=1)
    (file,) = tmp_path.iterdir()
    file.write_bytes(b"not a database" * 100)
    with pytest.warns(UserWarning, match="without the cache"):
        assert cache.generate([PROMPT], max_tokens=1) == [["go"]]


def test_several_processes_write_at_once(tmp_path):
    script = (
        "import sys, pathlib; from askwhen.models.cache_store import Store\n"
        "for n in range(40): Store(pathlib.Path(sys.argv[1]), 'm').put(f'{sys.argv[2]}{n}', n)"
    )
    writers = [subprocess.Popen([sys.executable, "-c", script, tmp_path, name]) for name in "abc"]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    store = Store(tmp_path, "m")
    assert all(store.get(f"{name}{n}") == n for name in "abc" for n in range(40))
