import io
import math

import numpy as np
import pytest
from PIL import Image

from askwhen import InputError, ModelError, View
from askwhen.loop import Detection, Loop, Perception
from tests.loop.crossing import (
    CAREFUL,
    RULES,
    PixelDetector,
    Rig,
    Scripted,
    drive,
    kinds,
    make_loop,
    picture,
    run,
)


def test_a_clear_scene_takes_one_frame():
    rig = Rig(lambda camera, rig: picture())
    assert kinds(run(rig)) == ["act"]
    assert (rig.captures, rig.actions) == (["main"], ["forward"])


def test_it_stays_and_looks_again_while_in_doubt():
    rig = Rig(lambda camera, rig: picture(pedestrian=0.0 if rig.holds else 0.5))
    assert kinds(run(rig)) == ["look", "act"]
    assert (rig.captures, rig.holds) == (["main", "main"], 1)


@pytest.mark.parametrize(("x", "side"), [(10, "left"), (90, "right")])
def test_it_switches_to_the_side_of_the_doubtful_box_and_back(x, side):
    def show(camera, rig):
        if rig.actions:
            return picture()
        return picture(pedestrian=0.5 if camera == "main" else 1.0, x=x)

    rig = Rig(show)
    run(rig, looks=["switch"])
    assert (rig.captures, rig.actions) == (["main", side, "main"], ["wait", "forward"])


def test_it_asks_about_perception_once_the_looks_are_spent():
    rig = Rig(lambda camera, rig: picture(pedestrian=0.5))
    decisions = run(rig, lambda question: "not pedestrian")
    assert kinds(decisions) == ["look", "look", "look", "ask", "act"]
    assert rig.captures == ["main", "main", "left", "right"]
    assert (decisions[3].doubt, decisions[3].options) == (
        "perception",
        ("pedestrian", "not pedestrian"),
    )


def test_a_robot_without_side_cameras_skips_the_switches():
    rig = Rig(lambda camera, rig: picture(pedestrian=0.5), sides=())
    assert kinds(run(rig)) == ["look", "ask", "refuse"]


def test_a_fact_that_cannot_change_the_action_costs_no_look():
    rig = Rig(lambda camera, rig: picture() if rig.actions else picture(0.5, red_light=1.0))
    assert kinds(run(rig, needs=["red_light"])) == ["act", "act"]
    assert rig.actions == ["wait", "forward"]


def test_cameras_that_disagree_leave_the_fact_open():
    rig = Rig(lambda camera, rig: picture(0.5, 0.0) if camera == "main" else picture(0.0, 1.0))
    decisions = run(rig, looks=["switch"])
    assert decisions[1].options == ("red_light", "not red_light")
    assert rig.actions == []


def test_an_empty_set_of_values_is_doubt_too():
    rig = Rig(lambda camera, rig: picture(pedestrian=0.4))
    assert kinds(run(rig, level=0.1, looks=[])) == ["ask", "refuse"]


def test_frames_that_aged_during_planning_are_taken_again():
    rig = Rig(lambda camera, rig: picture(pedestrian=float(rig.clock > 5 and not rig.actions)))

    class Slow(Scripted):
        def plan(self, situation):
            rig.clock += 10
            return super().plan(situation)

    run(rig, planner=Slow(CAREFUL))
    assert rig.actions == ["wait", "forward"]


def test_an_answer_gives_way_to_a_later_frame():
    rig = Rig(lambda camera, rig: picture(pedestrian=1.0 if rig.clock > 5 else 0.5))
    answers = iter(["not pedestrian", None])

    def slow_person(question):
        rig.clock += 10
        return next(answers)

    assert kinds(run(rig, slow_person, looks=[])) == ["ask", "ask", "refuse"]


def test_an_answer_stands_against_a_camera_that_repeats_itself():
    def show(camera, rig):
        return picture(0.0, 0.5) if camera == "main" else picture(1.0, 0.0)

    def slow_person(question):
        rig.clock += 5
        return "pedestrian" if "pedestrian" in question.options else "not red_light"

    rig = Rig(show)
    task = make_loop(looks=["switch"]).start("Go.", rig)
    assert kinds(drive(task, rig, slow_person, ticks=1)).count("ask") == 1
    assert rig.actions == ["wait"]


def test_an_old_answer_is_asked_for_again():
    rig, asked = Rig(lambda camera, rig: picture(0.5, 0.5)), []

    def person(question):
        asked.append(question.options[0])
        rig.clock += 600 if len(asked) == 2 else 0
        return question.options[1]

    run(rig, person, looks=[])
    assert asked == ["pedestrian", "red_light", "pedestrian"]


def test_a_lagging_frame_exposed_before_the_last_action_is_dropped():
    rig = Rig(lambda camera, rig: View(image=picture(), time=rig.clock - 0.6))
    frames = []
    task = make_loop(Scripted("1. Wait.\n2. Wait.")).start("Go.", rig, on_frame=frames.append)
    assert [next(task).kind, next(task).kind] == ["look", "act"]
    rig.clock += 0.3
    moved = rig.clock
    assert kinds(task) == ["look", "act"]
    assert frames[-1].view.time >= moved


def _cut_short():
    file = io.BytesIO()
    Image.fromarray(picture()).save(file, "PNG")
    return file.getvalue()[:-30]


def _unplugged(rig):
    raise OSError("no such device")


FAULTS = {
    "failed": _unplugged,
    "no image": lambda rig: View(time=rig.clock),
    "blank": lambda rig: np.zeros((2, 100, 3), np.uint8),
    "damaged": lambda rig: _cut_short(),
    "unusable": lambda rig: np.full((2, 100, 3), np.nan),
    "stale": lambda rig: View(image=picture(), time=rig.clock - 5),
    "nan s old": lambda rig: View(image=picture(), time=math.nan),
    "no time": lambda rig: View(image=picture()),
    "future": lambda rig: View(image=picture(), time=rig.clock + 5),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_main_camera_never_leads_to_an_action(fault):
    rig = Rig(lambda camera, rig: FAULTS[fault](rig) if camera == "main" else picture())
    decisions = run(rig, needs=[], planner=Scripted("1. Wait."))
    assert kinds(decisions) == ["look", "look", "ask", "refuse"]
    assert decisions[2].doubt == "perception"
    assert fault in decisions[2].reason


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_side_camera_settles_nothing(fault):
    rig = Rig(lambda camera, rig: picture(0.5) if camera == "main" else FAULTS[fault](rig))
    assert kinds(run(rig))[-2:] == ["ask", "refuse"]
    assert rig.actions == []


def test_a_frame_from_before_the_last_action_is_not_used_again():
    rig = Rig(lambda camera, rig: View(image=picture(), time=0.0))
    decisions = run(rig, planner=Scripted("1. Wait.\n2. Wait."), max_age=100)
    assert rig.actions == ["wait"]
    assert "frozen" in decisions[-1].reason


def test_the_task_goes_on_once_a_camera_is_mended():
    mended = []
    rig = Rig(lambda camera, rig: picture() if mended else _unplugged(rig))
    run(rig, lambda question: mended.append(True) or "try again")
    assert rig.actions == ["forward"]


def test_a_detector_slower_than_max_age_never_leads_to_an_action():
    rig = Rig(lambda camera, rig: picture())

    class Slow(PixelDetector):
        def detect(self, view):
            rig.clock += 2
            return super().detect(view)

    perception = Perception(detector=Slow(), level=0.9)
    task = Loop(rules=RULES, perception=perception, planner=Scripted(CAREFUL)).start("Go.", rig)
    assert "stale" in drive(task, rig)[-1].reason
    assert rig.actions == []


@pytest.mark.parametrize(
    "answer", [lambda: 1 / 0, lambda: {"pedestrian": Detection(probability=math.nan)}, lambda: 3]
)
def test_a_failing_detector_ends_the_task_with_an_error(answer, monkeypatch):
    monkeypatch.setattr(PixelDetector, "detect", lambda self, view: answer())
    task = make_loop().start("Go.", Rig(lambda camera, rig: picture()))
    with pytest.raises(ModelError, match="detector"):
        next(task)
    assert list(task) == []


@pytest.mark.parametrize(
    "settings", [{"looks": "stay"}, {"needs": ["dog"]}, {"max_age": math.nan}, {"level": 2}]
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(InputError):
        make_loop(**settings)
