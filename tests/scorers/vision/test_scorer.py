import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tests.needs import need_modules

need_modules("torch", "transformers", "PIL", "cachetools")

import askwhen  # noqa: E402
from askwhen import Act, Ask, Example, InputError, Look, Question, View  # noqa: E402
from askwhen.scorers import open_scorer  # noqa: E402
from askwhen.scorers.catalog import restore  # noqa: E402
from askwhen.scorers.location import Location  # noqa: E402
from tests.models.tiny_encoder import save_tiny_encoder  # noqa: E402

COLOURS = {"red": (200, 30, 30), "green": (30, 200, 30), "blue": (30, 30, 200)}
HIDDEN = np.full((20, 20, 3), (140, 120, 110), np.uint8)
BLANKS = [
    *(np.full((20, 20, 3), shade, np.uint8) for shade in (0, 16, 128, 255)),
    np.random.default_rng(0).integers(0, 8, (20, 20, 3), np.uint8),
    np.zeros((20, 20, 4), np.uint8),
]


def swatch(colour, seed=0):
    noise = np.random.default_rng(seed).integers(-20, 20, (20, 20, 3))
    return (noise + COLOURS.get(colour, colour)).astype(np.uint8)


def question(*images, options=tuple(COLOURS), boxes=()):
    views = [View(image=image, boxes=boxes) for image in images]
    return Question(instruction="Which colour?", options=options, views=views)


def examples(count, seed):
    """Two views each, of which half are hidden."""
    rng = np.random.default_rng(seed)
    rows = []
    for colour in map(str, rng.choice(list(COLOURS), count)):
        images = [HIDDEN if rng.random() < 0.5 else swatch(colour, rng) for _ in range(2)]
        views = [View(image=image) for image in images]
        rows.append(Example(instruction="?", options=[*COLOURS], acceptable=[colour], views=views))
    return rows


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return save_tiny_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="module")
def gate(encoder):
    return askwhen.calibrate(examples(200, seed=0), scorer=f"vision:{encoder}", target=0.95)


def test_the_gate_looks_again_while_views_remain_and_then_asks(gate):
    assert isinstance(gate.decide(question(HIDDEN)), Look)
    assert gate.decide(question(HIDDEN, swatch("green"))).choice == "green"
    assert gate.decide(question(HIDDEN, HIDDEN)).doubt == "perception"


def test_scores_follow_the_options_text_not_their_order(gate):
    assert gate.decide(question(swatch("red"), options=["blue", "green", "red"])).index == 2


def test_a_box_picks_out_its_part_of_the_image(gate):
    scene = np.hstack([swatch("red"), swatch("blue")])
    left, right = (question(scene, boxes=[(x, 0, x + 20, 20)]) for x in (0, 20))
    assert [decision.choice for decision in gate.decide_all([left, right])] == ["red", "blue"]


def test_an_option_that_the_head_never_saw_stops_the_gate_from_acting(gate):
    with pytest.warns(UserWarning, match="never shown the option 'pink'"):
        decision = gate.decide(question(swatch("red"), options=[*COLOURS, "pink"]), can_look=False)
    assert isinstance(decision, Ask)
    assert set(decision.options[:2]) == {"red", "pink"}


def test_leaving_out_the_true_label_does_not_make_the_next_best_certain(gate):
    decision = gate.decide(question(swatch("red"), options=["green"]), can_look=False)
    assert isinstance(decision, Ask)


def test_a_head_learns_images_for_which_no_option_is_right(encoder):
    rows = examples(40, seed=1)
    rows += [replace(rows[0], acceptable=[], views=[View(image=swatch((220, 220, 30)))])] * 8
    scorer = open_scorer(f"vision:{encoder}").fit(rows)
    assert scorer.score([question(swatch((220, 220, 30), seed=1))])[0][-1] > 0.8


def test_a_label_without_training_images_is_pointed_out(encoder):
    rows = [row for row in examples(20, seed=1) if row.acceptable != ("blue",)]
    with pytest.warns(UserWarning, match="No training image shows 'blue'"):
        open_scorer(f"vision:{encoder}").fit(rows)


@pytest.mark.parametrize("policy", ["fewest", "sets"])
def test_a_blank_frame_is_never_acted_on(gate, policy):
    clear = [replace(row, views=[View(image=swatch(*row.acceptable))]) for row in examples(40, 1)]
    bold = askwhen.calibrate(clear, scorer=gate.scorer, policy=policy)
    assert isinstance(bold.decide(question(swatch("red"))), Act)
    assert isinstance(bold.decide(question(np.full((20, 20, 3), COLOURS["red"], np.uint8))), Act)
    assert [type(bold.decide(question(blank))) for blank in BLANKS] == [Ask] * len(BLANKS)


def test_a_blank_frame_is_not_outweighed_in_a_blend(gate):
    def sure(question):
        return [99, 1, 1]

    blend = askwhen.scorers.Blend([askwhen.scorers.Blend([gate.scorer, sure]), sure, Sure()])
    seen, blank = blend.score([question(swatch("red")), question(BLANKS[0])])
    assert seen[0] > 0.5 and blank[-1] > 0.5


class Sure:
    fingerprint = "sure"
    scores_none = True

    def score(self, questions):
        return [[1, 0, 0, 0]] * len(questions)


def test_a_faulty_box_names_its_image(gate, tmp_path):
    (tmp_path / "kerb.ppm").write_bytes(b"P6 20 20 255\n" + swatch("red").tobytes())
    with pytest.raises(InputError, match=r"kerb\.ppm.*holds no part"):
        gate.decide(question(tmp_path / "kerb.ppm", boxes=[(30, 30, 40, 40)]))


@pytest.mark.parametrize(("image", "cause"), [(b"\x89PNG", "damaged"), (None, "no image")])
def test_an_unreadable_view_is_named_and_nothing_is_decided(gate, image, cause):
    with pytest.raises(InputError, match=f"view 2.*{cause}"):
        gate.decide(question(HIDDEN, image))


def test_a_moved_gate_gives_the_same_numbers_with_its_moved_encoder(gate, encoder, tmp_path):
    gate.save(tmp_path / "gate")
    assert askwhen.load_gate(tmp_path / "gate").scorer.fingerprint == gate.scorer.fingerprint
    moved = shutil.copytree(tmp_path / "gate", tmp_path / "far" / "gate")
    with pytest.raises(InputError, match="--model vision:FOLDER"):
        askwhen.load_gate(moved)
    loaded = askwhen.load_gate(moved, scorer=f"vision:{shutil.copytree(encoder, tmp_path / 'e')}")
    asked = [question(swatch("blue", seed=9))]
    assert loaded.scorer.score(asked) == gate.scorer.score(asked)
    other = save_tiny_encoder(tmp_path / "other", seed=1)
    with pytest.raises(InputError, match="calibrated"):
        askwhen.load_gate(moved, scorer=f"vision:{other}")


@pytest.mark.parametrize(
    "change", [{"version": 2}, {"labels": ["red"]}, {"labels": 3}, {"grid": 99}, {"model": 1}]
)
def test_damaged_settings_are_refused(gate, tmp_path, change):
    settings = json.loads(json.dumps(gate.scorer.save(tmp_path)))
    with pytest.raises(InputError):
        restore(settings | change, tmp_path, Location())


def test_a_damaged_head_is_refused(gate, tmp_path):
    settings = gate.scorer.save(tmp_path)
    (file,) = tmp_path.iterdir()
    file.write_bytes(file.read_bytes()[:-9])
    with pytest.raises(InputError, match="missing or damaged"):
        restore(settings, tmp_path, Location())


@pytest.mark.parametrize("setting", [{"shots": 2}, {"prompt": "a photo"}, {"grid": -1}])
def test_a_wrong_setting_is_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        open_scorer("vision", **setting)


def test_an_encoder_that_reads_no_text_asks_for_training_images(encoder):
    with pytest.raises(InputError, match="--train"):
        open_scorer(f"vision:{encoder}").score([question(HIDDEN)])


def test_zero_shot_refuses_a_shortened_encoder():
    with pytest.raises(InputError, match="whole encoder"):
        open_scorer("vision", layers=2).score([question(HIDDEN)])


def test_siglip_scores_zero_shot_as_transformers_does(tmp_path):
    from transformers import AutoModel, AutoProcessor

    repo, options = "google/siglip-base-patch16-224", ["a red square", "a green square"]
    scorer = open_scorer(f"vision:{repo}")
    ((*scores, none),) = scorer.score([question(swatch("green"), options=options)])
    folder = scorer.settings.encoder()._folder
    inputs = AutoProcessor.from_pretrained(folder)(
        text=[f"This is a photo of {option}." for option in options],
        images=[swatch("green")],
        padding="max_length",
        return_tensors="pt",
    )
    expected = AutoModel.from_pretrained(folder)(**inputs).logits_per_image[0].log_softmax(0)
    assert np.log(scores) == pytest.approx(expected.tolist(), abs=1e-2)
    assert (scores[1] > 0.9, none, scorer.rows_to_train) == (True, 0, 0)
    assert restore(scorer.save(tmp_path), tmp_path, Location()) == scorer
    with pytest.raises(InputError, match="Shorten"):
        scorer.score([question(HIDDEN, options=["very " * 70 + "red"])])


def test_the_default_head_reads_real_traffic_lights(shared_data, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[3] / "benchmarks")
    from traffic_lights import split_photos

    folder = shared_data / "traffic-lights"
    training = {row.id for row in split_photos(folder)[0]}
    rows = [row for row in askwhen.read_examples(folder) if row.id in training]
    assert len(rows) == 400
    scorer, test = open_scorer("vision").fit(rows[::6]), rows[3::12]
    picks = np.argmax(scorer.score(test), axis=1)
    right = [row.options[pick] in row.acceptable for row, pick in zip(test, picks, strict=True)]
    assert scorer.settings.size == (56, 112)
    assert np.mean(right) > 0.85
